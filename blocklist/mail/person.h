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

/* Takes the next address that person_redact() could find in the text, from `*at` on, which starts at 0. False at the
 * end. */
bool person_next_candidate(struct slice text, size_t *at, struct entry *address_r);
