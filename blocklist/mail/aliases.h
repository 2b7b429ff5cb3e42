/* Postfix's virtual(5) tables, for the mailbox to which a recipient leads. Safe to read from many threads. */
#pragma once

#include "base/text_map.h"
#include "blocklist/mail/address.h"

/* { 0 } has none. */
struct aliases {
	struct text_map targets;
	struct buf complaint; /* names the first line that was skipped, and says why; with a NUL */
};

/* Any bytes will do. Of two lines with one key, the first counts. */
int aliases_add(struct aliases *aliases, const char *path, struct slice text, struct error *err);
void aliases_free(struct aliases *aliases);

/* Empty unless the recipient is an alias that leads to exactly one mailbox. `delimiters` start a tag. */
struct address aliases_resolve(const struct aliases *aliases, struct slice recipient, const char *delimiters);
