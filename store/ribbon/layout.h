/* Where a key's equation and a block's words lie, for the files of this folder. */
#pragma once

#include "base/cpu.h"
#include "store/common/key_number.h"
#include "store/ribbon/ribbon.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

/* A block holds one word for each column, and a word one bit for each slot. */
#define WORD_BYTES (RIBBON_BLOCK_SLOTS / 8)
/* An equation starts within one block, and so reaches into this many more. */
#define LATER_BLOCKS (RIBBON_WIDTH / RIBBON_BLOCK_SLOTS)
/* How many columns the fast paths take at once. A probe may read so many words past a block. */
#define COLUMNS_AT_ONCE 8
#define LINE_BYTES 64

static inline uint64_t first_slot(struct ribbon_shape shape, struct key128 key)
{
	return (uint64_t)((uint128)key.high * ((uint64_t)(shape.blocks - LATER_BLOCKS) * RIBBON_BLOCK_SLOTS) >> 64);
}

static inline uint64_t scramble(uint64_t number)
{
	uint128 product = (uint128)number * UINT64_C(0x9e3779b97f4a7c15);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Bit i says whether the key's equation has the slot i places after its first. A digest needs little more mixing. */
static inline uint128 coefficients(struct key128 key)
{
	uint64_t lower = key.low ^ scramble(key.high);

	return (uint128)scramble(lower) << 64 | lower | 1;
}

static inline unsigned block_columns(struct ribbon_shape shape, uint64_t block)
{
	return shape.columns - (block < shape.short_blocks);
}

static inline uint64_t block_offset(struct ribbon_shape shape, uint64_t block)
{
	return (block * shape.columns - smaller(block, shape.short_blocks)) * WORD_BYTES;
}

#if HAVE_AVX2
/* The top bit of each word becomes that word's parity. */
static inline TARGET_AVX2 __m256i parities(__m256i words)
{
#pragma GCC unroll 5
	for (int shift = RIBBON_BLOCK_SLOTS / 2; shift; shift /= 2)
		words = _mm256_xor_si256(words, _mm256_slli_epi32(words, shift));
	return words;
}
#endif
