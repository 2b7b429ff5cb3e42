/*
 * A feed's table of patterns. It is cut into chunks that are the texts of keys of their own, so that it is published,
 * rolled back, checked and backed up with the rest of the feed.
 */
#pragma once

#include "blocklist/state/lists/feed.h"

/* Adds the whole table to a run that keeps text, as its first producer, and sets the version's `pattern_chunks`. */
int feed_patterns_add(struct builder *builder, struct slice table, struct feed_version *version, struct error *err);
/* Appends the table, as far as a repair has left it whole. */
int feed_patterns_read(const struct feed_version *version, struct bulk *bulk, struct buf *table, struct error *err);

static inline bool feed_item_is_chunk(const struct bulk_item *item)
{
	return item->text.len && item->text.data[0] == '\1';
}
