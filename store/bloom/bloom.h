/*
 * The blocked Bloom filter. A key's place grows with `high`, so sorted keys fill it in one pass; its bits come from
 * `low`. A caller whose keys share leading bits shifts them out of `high` first.
 * Any number of threads may probe while none adds.
 */
#pragma once

#include "store/key128.h"

#define BLOOM_LINE_BYTES 64

struct bloom_shape {
	uint64_t lines;
	uint8_t lines_per_key;
	uint8_t bits_per_line; /* that one key sets */
};

struct bloom {
	struct bloom_shape shape;
	uint8_t *bits; /* bloom_size() bytes, the same on every machine: what is saved and read back */
	bool avx2; /* clear it to take the portable path */
};

/* The smallest shape that holds `count` keys within the rate. Quick enough to call for every table. */
struct bloom_shape bloom_shape_for(uint64_t count, double rate);
double bloom_expected_rate(struct bloom_shape shape, uint64_t count);
uint64_t bloom_size(struct bloom_shape shape);
void bloom_shape_encode(struct buf *out, struct bloom_shape shape);
/* Sets `in->failed` for a shape that cannot be used. */
struct bloom_shape bloom_shape_decode(struct decoder *in);

/* Empty; a large one is on huge pages if they can be had, and goes back to the system when freed. */
int bloom_init(struct bloom *bloom, struct bloom_shape shape, struct error *err);
/* Harmless on a zeroed struct. */
void bloom_free(struct bloom *bloom);

void bloom_add(struct bloom *bloom, struct key128 key);
bool bloom_may_contain(const struct bloom *bloom, struct key128 key);
void bloom_prefetch(const struct bloom *bloom, struct key128 key);

/* The same for many keys, prefetching. */
void bloom_add_many(struct bloom *bloom, const struct key128 *keys, size_t count);
void bloom_probe_many(const struct bloom *bloom, const struct key128 *keys, size_t count, bool *maybe_r);

/* The key of any bytes: XXH3-128. */
struct key128 bloom_hash(struct slice bytes);
