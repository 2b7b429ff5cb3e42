/*
 * A feed's table of patterns. It is cut into chunks that are the texts of keys of their own, so that it is published,
 * rolled back, checked and backed up with the rest of the feed.
 */
#pragma once

#include "blocklist/state/lists/feed.h"

/* Adds the whole table to a run that keeps text, as its first producer, and sets the version's `pattern_chunks`. */
int feed_patterns_add(struct builder *builder, struct slice table, struct feed_version *version, struct error *err);
/* Fills an empty buffer with the table, less the lines that a repair has lost or left in doubt. */
int feed_patterns_read(const struct feed_version *version, struct bulk *bulk, struct buf *table, struct error *err);
/* Counts the entries, patterns among them, that will be in force once a repair has passed over the runs' damage. */
int feed_count_left(const struct feed_version *version, struct bulk *left, uint64_t *count_r, struct error *err);

static inline bool feed_item_is_chunk(const struct bulk_item *item)
{
	return item->text.len && item->text.data[0] == '\1';
}
