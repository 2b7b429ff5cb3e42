/* The patterns of an export: those made by hand and the feed's, in the order in which the list tries them. */
#pragma once

#include "base/json.h"
#include "blocklist/state/lists/listing.h"

/* { 0 } is empty. */
struct hand_patterns {
	struct hand_pattern *items;
	size_t count, capacity;
	struct buf texts;
	json_t *states; /* by entry */
	bool spare_null; /* once loaded they would see the null sender, as the patterns of Postfix's tables do */
};

/* The listing is in force. */
int hand_patterns_add(struct hand_patterns *patterns, const struct listing *listing, struct error *err);
void hand_patterns_free(struct hand_patterns *patterns);

/* Returns how many lines it wrote. */
uint64_t export_patterns(struct hand_patterns *by_hand, struct slice feed_table, struct buf *out);
