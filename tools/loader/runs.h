/* How the runs of a feed lie on one another: when they are merged, and what a new one changes. */
#pragma once

#include "blocklist/state/lists/run_rate.h"
#include "tools/loader/pending_run.h"

/* How many runs, whose sizes are given oldest first, stay as they are under a change. The rest are merged with it. */
size_t runs_to_keep(const uint64_t *keys, size_t count, uint64_t change_keys);

struct difference {
	uint64_t added, dropped, changed; /* the last between listed and excepted, or of the entry's own action */
	bool any; /* also of keys that are not counted */
};

/*
 * What appending the input to the feed, or deleting it, would do, at a cost that follows the input's size. If `effect`
 * is not NULL, it is given the keys that change.
 */
int runs_compare_change(struct bulk *feed, const struct pending_run *input, bool deleting, struct builder *effect,
			struct difference *difference_r, struct error *err);
/* What replacing the feed with the input would do. It reads both through. */
int runs_compare_whole(struct bulk *feed, const struct pending_run *input, struct difference *difference_r,
		       struct error *err);
/* Whether the feed is sound, and has just the input's keys, states and texts. It stops at the first difference. */
bool runs_are_same(struct bulk *feed, const struct pending_run *input);
