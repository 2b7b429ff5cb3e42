/* Finds one person's address, with any tag, in entries and in free text. */
#pragma once

#include "base/buf.h"
#include "blocklist/mail/entry.h"

struct person {
	struct entry address;
	const char *delimiters; /* that start a tag */
};

/* `text` is an entry or a scope, as entry_parse() spells it. */
bool person_is(const struct person *person, struct slice text);

/* Whether the text names the person, in any case. If so it is appended, with a placeholder for each mention. */
bool person_redact(const struct person *person, struct slice text, struct buf *out);
