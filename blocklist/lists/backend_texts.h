/* The `exact` backend's set: the text of every entry in force, in a hash table. */
#pragma once

#include "blocklist/lists/backend_keys.h"

/* { 0 } is one that is not filled. */
struct text_set {
	struct region memory;
	uint64_t *slots; /* 0, or some bits of a text's hash above the place of its record */
	uint64_t slot_count, seed;
	char *records; /* each a mark, a length and the text */
	uint64_t records_len;
};

uint64_t text_set_memory(const struct run_stats *stats);
int text_set_fill(struct text_set *set, struct bulk *bulk, const atomic_bool *stop, struct error *err);
void text_set_free(struct text_set *set);
/* For at most SET_BATCH texts. */
void text_set_get(const struct text_set *set, const struct slice *texts, size_t count, enum mark *marks_r);
