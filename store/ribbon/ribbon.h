/*
 * The homogeneous ribbon filter: built once from all its keys, and within a tenth of the least size that its rate
 * allows. As in the Bloom filter, a key's place grows with `high`, so a caller whose keys share leading bits shifts
 * them out. Any number of threads may probe. docs/formats/ribbon.md has the layout, which is fixed for ever.
 */
#pragma once

#include "base/region.h"
#include "store/common/key128.h"

/* How many slots one key's equation covers. */
#define RIBBON_WIDTH 128
#define RIBBON_BLOCK_SLOTS 32
/* Each column halves the rate, so these reach 1e-15. */
#define RIBBON_MAX_COLUMNS 50
#define RIBBON_SHAPE_BYTES 10

/* The first `short_blocks` have one column fewer, which gives the rates between two powers of two. */
struct ribbon_shape {
	uint32_t blocks, short_blocks;
	uint8_t columns;
};

struct ribbon {
	struct ribbon_shape shape;
	const uint8_t *bits; /* ribbon_size() bytes, the same on every machine: what is saved and read back */
	bool avx2; /* clear it to take the portable path */
};

/* A shape that holds `count` uniform keys, at most 2^32, within the rate. */
struct ribbon_shape ribbon_shape_for(uint64_t count, double rate);
/* In bytes, a multiple of 64; 0 for a shape that cannot be used. */
uint64_t ribbon_size(struct ribbon_shape shape);
void ribbon_shape_save(char bytes_r[RIBBON_SHAPE_BYTES], struct ribbon_shape shape);
struct ribbon_shape ribbon_shape_load(const char bytes[RIBBON_SHAPE_BYTES]);

/* The equations of a filter that is being built. */
struct ribbon_builder {
	struct ribbon_shape shape;
	bool avx2; /* clear it to take the portable path */
	struct region rows;
};

/* What a builder and its finished filter take together. */
uint64_t ribbon_build_memory(struct ribbon_shape shape);
int ribbon_builder_init(struct ribbon_builder *builder, struct ribbon_shape shape, struct error *err);
/* Harmless on a zeroed struct. */
void ribbon_builder_free(struct ribbon_builder *builder);
/*
 * Any keys fit: too many in one place only raise the rate there. Give them in the order of `high`, in which each takes
 * at most RIBBON_WIDTH steps, and about five if they are uniform.
 */
void ribbon_builder_add(struct ribbon_builder *builder, const struct key128 *keys, size_t count);
int ribbon_builder_finish(const struct ribbon_builder *builder, struct region *bits_r, struct error *err);

void ribbon_prefetch(const struct ribbon *ribbon, struct key128 key);
bool ribbon_may_contain(const struct ribbon *ribbon, struct key128 key);
