/* The kinds of filter that a run's tables can have. A run's contents name its kind. */
#pragma once

#include "base/region.h"
#include "store/bloom/bloom.h"
#include "store/common/key_number.h"
#include "store/ribbon/ribbon.h"

/* The numbers are stored. */
enum filter_kind { FILTER_BLOOM, FILTER_RIBBON, FILTER_KINDS };

/* What the contents say of one filter, in its kind's own coding. */
struct filter_shape {
	char bytes[10];
};

union table_filter {
	struct bloom bloom;
	struct ribbon ribbon;
};

/* A table's keys share their leading bits, so its filter sees them stretched over the whole range. */
struct stretch {
	uint64_t from, factor;
	unsigned shift;
};

struct stretch stretch_for(struct key128 first, struct key128 last);

/* For a key within the table's range. */
static inline struct key128 stretch_key(const struct stretch *stretch, struct key128 key)
{
	uint64_t distance = (key.high - stretch->from) << stretch->shift;

	return (struct key128){ (uint64_t)((uint128)distance * stretch->factor >> 63), key.low };
}

#define FILTER_BATCH 256

struct filter_type {
	/* Makes the filter of sorted, distinct keys, which it stretches. `bits` may hold an earlier one's. */
	int (*build)(const struct key128 *keys, size_t count, const struct stretch *stretch, double rate,
		     struct filter_shape *shape_r, struct region *bits, struct error *err);
	/* The most that `build` takes for so many keys, with the filter itself. */
	uint64_t (*build_memory)(uint64_t count, double rate);
	/* In bytes, a multiple of 64; 0 for a shape that cannot be used. */
	uint64_t (*size)(const struct filter_shape *shape);
	/* Borrows the bits. */
	void (*attach)(union table_filter *filter, const struct filter_shape *shape, uint8_t *bits);
	/* Asks up to FILTER_BATCH filters, each about one stretched key. */
	void (*probe)(const union table_filter *const *filters, const struct key128 *keys, size_t count, bool *maybe_r);
};

extern const struct filter_type filter_types[FILTER_KINDS];
