/* What the right-hand side of a Postfix or Sendmail access map says of its key. */
#pragma once

#include "tools/loader/content/sink.h"

enum map_action {
	MAP_UNKNOWN, /* a restriction, a class of them, or no action at all */
	MAP_REFUSE,
	MAP_ACCEPT,
	MAP_PASS, /* DUNNO and SKIP */
	MAP_SOFT,
};

enum map_action map_action_parse(struct slice action);

/* Whether the text is an action and can hardly be a note: "OK", "ok" and "550 5.7.1", but not "ok to block". */
bool map_action_is_certain(struct slice action);

static inline enum mark map_action_mark(enum map_action meaning, bool allows)
{
	return meaning == (allows ? MAP_ACCEPT : MAP_REFUSE) ? MARK_LISTED : MARK_EXCEPTED;
}

#define UNKNOWN_ACTION "its action is not REJECT, DISCARD, 5xx, OK, DUNNO, RELAY or SKIP"

/* Gives the entry the mark that the decision has in this list, or shields it and reports `shown` as skipped. */
int map_action_emit(enum map_action meaning, struct slice entry, struct slice shown, struct sink *sink);
