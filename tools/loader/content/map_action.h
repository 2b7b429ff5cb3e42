/* What the right-hand side of a Postfix or Sendmail access map says of its key. */
#pragma once

#include "blocklist/mail/rule.h"
#include "tools/loader/content/sink.h"

enum map_action {
	MAP_UNKNOWN, /* a restriction, a class of them, or no action at all */
	MAP_REFUSE,
	MAP_ACCEPT,
	MAP_PASS, /* DUNNO and SKIP */
	MAP_SOFT,
};

/* These sort what rule_parse() reads, for a list in which entries have no action of their own. */
enum map_action map_action_of(const struct rule *rule);
enum map_action map_action_parse(struct slice action);

/* Whether the text is an action and can hardly be a note: "OK", "ok" and "550 5.7.1", but not "ok to block". */
bool map_action_is_certain(struct slice action);

static inline enum key_state map_action_state(enum map_action meaning, bool allows)
{
	return meaning == (allows ? MAP_ACCEPT : MAP_REFUSE) ? KEY_LISTED : KEY_EXCEPTED;
}

#define SOFT_ACTION "its action is softer than a refusal; give it a list of its own, or load the file with --action map"
#define UNKNOWN_ACTION "its action is not REJECT, DISCARD, 5xx, OK, DUNNO, RELAY or SKIP"

/* Gives the entry the state that the decision has in this list, or shields it and reports `shown` as skipped. */
int map_action_emit(enum map_action meaning, struct slice entry, struct slice shown, struct sink *sink);
