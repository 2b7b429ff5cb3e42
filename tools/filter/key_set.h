/* A set of keys. With a limit it keeps an even sample of them instead of growing, and so can still count them. */
#pragma once

#include "store/common/key128.h"

/* Start with zeros, and perhaps a limit. */
struct key_set {
	size_t limit; /* on the keys kept; 0 for none */
	unsigned halvings; /* only keys with this many leading zeros are kept */
	struct key128 *slots;
	size_t slot_count, count;
	bool has_zero; /* the key that marks an empty slot */
};

int key_set_add(struct key_set *set, const struct key128 *keys, size_t count, struct error *err);
void key_set_free(struct key_set *set);

/* These two are for a set that has kept every key. */
void key_set_probe(const struct key_set *set, const struct key128 *keys, size_t count, bool *found_r);
struct bloom;
void key_set_fill(const struct key_set *set, struct bloom *bloom);

/* How many distinct keys were added, whatever their order; and four standard errors of that, 0 if it is exact. */
uint64_t key_set_estimate(const struct key_set *set);
uint64_t key_set_doubt(const struct key_set *set);
