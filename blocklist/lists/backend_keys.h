/* The `md5` backend's set: every key in force, in order, with a directory by leading bits. */
#pragma once

#include "store/bulk/bulk.h"
#include "store/bulk/region.h"

/* How many keys or texts a set is asked for at once. */
#define SET_BATCH 256

/* { 0 } is one that is not filled. */
struct digest_set {
	struct region memory;
	struct key128 *keys;
	uint8_t *marks;
	uint64_t *starts; /* where each bucket's keys begin, and then where the last one's end */
	uint64_t buckets, count;
};

uint64_t digest_set_memory(const struct run_stats *stats);
int digest_set_fill(struct digest_set *set, struct bulk *bulk, const atomic_bool *stop, struct error *err);
void digest_set_free(struct digest_set *set);
/* For at most SET_BATCH keys. */
void digest_set_get(const struct digest_set *set, const struct key128 *keys, size_t count, enum mark *marks_r);
