/* What the right-hand side of a Postfix or Sendmail access map says of its key. */
#pragma once

#include "tools/feed/content/sink.h"

enum ruling {
	RULING_UNKNOWN, /* a restriction, a class of them, or no action at all */
	RULING_REFUSE,
	RULING_ACCEPT,
	RULING_PASS, /* DUNNO and SKIP */
	RULING_SOFT,
};

enum ruling ruling_parse(struct slice action);

/* Whether the text is an action and can hardly be a note: "OK", "ok" and "550 5.7.1", but not "ok to block". */
bool ruling_is_certain(struct slice action);

/* Whether the word marks an entry as wanted, as some lists of both kinds do: "allow", "whitelist". */
bool says_allowed(struct slice word);

/* Gives the entry the mark that the ruling has in this list, or reports `shown` as skipped. */
int ruling_emit(enum ruling ruling, struct slice entry, struct slice shown, struct sink *sink);
