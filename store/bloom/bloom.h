/*
 * The blocked Bloom filter. A key's place grows with `high`, so sorted keys fill it in one pass; its bits come from
 * `low`. A caller whose keys share leading bits shifts them out of `high` first.
 * Any number of threads may probe while none adds. docs/formats/filter.md has the layout, which is fixed for ever.
 */
#pragma once

#include "store/common/key128.h"

#define BLOOM_LINE_BYTES 64
#define BLOOM_LINE_WORDS 8
#define BLOOM_PAGE_LINES 64
#define BLOOM_MAX_LINES_PER_KEY 3
#define BLOOM_MAX_LINES (UINT64_C(1) << 48)
/* Much lower, and two keys of one page would share `low` more often than that. */
#define BLOOM_LOWEST_RATE 1e-15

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

/*
 * A shape that holds `count` keys within the rate, touching few lines and wasting few bits. A rate under
 * BLOOM_LOWEST_RATE counts as that. Quick enough to call for every table.
 */
struct bloom_shape bloom_shape_for(uint64_t count, double rate);
double bloom_expected_rate(struct bloom_shape shape, uint64_t count);
uint64_t bloom_size(struct bloom_shape shape);
bool bloom_shape_equal(struct bloom_shape a, struct bloom_shape b);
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
/* For at least one key and at most some hundreds, each with a filter of its own. */
void bloom_probe_each(const struct bloom *const *blooms, const struct key128 *keys, size_t count, bool *maybe_r);

/* Adds, in order, each key that is not marked as seen, and marks those that the filter seemed to have by then. */
void bloom_add_unseen(struct bloom *bloom, const struct key128 *keys, size_t count, bool *seen);

/* Adds every key of a filter of the same shape. */
void bloom_merge(struct bloom *bloom, const struct bloom *other);
/* The share of the bits that are set. */
double bloom_fill(const struct bloom *bloom);
/* How many distinct keys give that fill; UINT64_MAX when every bit is set. */
uint64_t bloom_estimate_count(struct bloom_shape shape, double fill);

/* The key of any bytes: XXH3-128. */
struct key128 bloom_hash(struct slice bytes);
