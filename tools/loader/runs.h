/* How the runs of a feed lie on one another: their rates, when they are merged, and what a new one changes. */
#pragma once

#include "store/bulk/builder.h"

/* The most runs that a feed has. */
#define RUNS_MAX 9

/* The rate of the run at that height, such that those of all runs add up to no more than the list's. */
double runs_rate(double list_rate, size_t height);

/* How many runs, whose sizes are given oldest first, stay as they are under a change. The rest are merged with it. */
size_t runs_to_keep(const uint64_t *keys, size_t count, uint64_t change_keys);

struct difference {
	uint64_t added, dropped, changed; /* the last between listed and excepted */
};

/*
 * What appending the input to the feed, or deleting it, would do, at a cost that follows the input's size. If `effect`
 * is not NULL, it is given the keys that change.
 */
int runs_compare_change(struct bulk *feed, struct bulk *input, bool deleting, struct builder *effect,
			struct difference *difference_r, struct error *err);
/* What replacing the feed with the input would do. It reads both through. */
int runs_compare_whole(struct bulk *feed, struct bulk *input, struct difference *difference_r, struct error *err);
