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

/* Whether the word marks an entry as wanted, as some lists of both kinds do: "allow", "whitelist". */
bool says_allowed(struct slice word);

/* Gives the entry the mark that the ruling has in this list, or reports `shown` as skipped. */
int map_action_emit(enum map_action meaning, struct slice entry, struct slice shown, struct sink *sink);
