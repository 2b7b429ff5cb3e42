/* Postfix's virtual(5) tables, for the mailbox to which a recipient leads. Safe to read from many threads. */
#pragma once

#include "base/buf.h"
#include "blocklist/mail/address.h"

/* { 0 } has none. */
struct aliases {
	struct buf text; /* each key and its targets, with a NUL after both */
	uint64_t *slots; /* half of a key's hash above its place in the text; 0 where there is none */
	size_t slot_count, count;
	struct buf complaint; /* names the first line that was skipped, and says why; with a NUL */
};

/* Any bytes will do. Of two lines with one key, the first counts. */
int aliases_add(struct aliases *aliases, const char *path, struct slice text, struct error *err);
void aliases_free(struct aliases *aliases);

/* Empty unless the recipient is an alias that leads to exactly one mailbox. `delimiters` start a tag. */
struct address aliases_resolve(const struct aliases *aliases, struct slice recipient, const char *delimiters);
