/* A key may be present if its equation holds in every column of the block where it starts. */
#include "store/ribbon/layout.h"

#define BLOCKS (1 + LATER_BLOCKS)

/* The coefficients, cut where the blocks are. */
static inline void cut_into_masks(uint128 rest, uint64_t slot, uint32_t masks_r[BLOCKS])
{
	uint64_t carried = 0;

#pragma GCC unroll 5
	for (unsigned i = 0; i < BLOCKS; i++, rest >>= RIBBON_BLOCK_SLOTS) {
		carried = carried >> RIBBON_BLOCK_SLOTS | (uint64_t)(uint32_t)rest << slot % RIBBON_BLOCK_SLOTS;
		masks_r[i] = (uint32_t)carried;
	}
}

__attribute__((noinline)) static bool probe_portable(const struct ribbon *ribbon, struct key128 key)
{
	uint64_t slot = first_slot(ribbon->shape, key), block = slot / RIBBON_BLOCK_SLOTS;
	uint32_t masks[BLOCKS];

	cut_into_masks(coefficients(key), slot, masks);
	for (size_t column = 0; column < block_columns(ribbon->shape, block); column++) {
		const uint8_t *words = ribbon->bits + column * WORD_BYTES;
		uint32_t terms = 0;

#pragma GCC unroll 5
		for (unsigned i = 0; i < BLOCKS; i++)
			terms ^= load_le32(words + block_offset(ribbon->shape, block + i)) & masks[i];
		if (__builtin_parity(terms))
			return false;
	}
	return true;
}

#if HAVE_AVX2
static TARGET_AVX2 bool probe_avx2(const struct ribbon *ribbon, struct key128 key)
{
	uint64_t slot = first_slot(ribbon->shape, key), block = slot / RIBBON_BLOCK_SLOTS;
	size_t columns = block_columns(ribbon->shape, block);
	const uint8_t *words = ribbon->bits + block_offset(ribbon->shape, block);

	/* Only for the last few short blocks are the five not evenly spaced. */
	if (ribbon->shape.short_blocks - block - 1 < LATER_BLOCKS)
		return probe_portable(ribbon, key);

	/* As cut_into_masks(): each 64-bit lane has one mask in its lower half, and a part of the next in its upper. */
	uint128 all = coefficients(key);
	__m256i lanes = _mm256_sll_epi64(_mm256_cvtepu32_epi64(_mm_set_epi64x((int64_t)(all >> 64), (int64_t)all)),
					 _mm_cvtsi32_si128((int)(slot % RIBBON_BLOCK_SLOTS)));

	for (size_t column = 0; column < columns; column += COLUMNS_AT_ONCE) {
		__m256i terms = _mm256_setzero_si256();

#pragma GCC unroll 8
		for (int half = 0; half < 2 * LATER_BLOCKS; half++) {
			const void *at = words + ((size_t)(half + 1) / 2 * columns + column) * WORD_BYTES;
			__m256i mask = _mm256_permutevar8x32_epi32(lanes, _mm256_set1_epi32(half));

			terms = _mm256_xor_si256(terms, _mm256_and_si256(_mm256_loadu_si256(at), mask));
		}
		if (_bzhi_u32((uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(parities(terms))),
			      (unsigned)(columns - column)))
			return false;
	}
	return true;
}
#endif

bool ribbon_may_contain(const struct ribbon *ribbon, struct key128 key)
{
#if HAVE_AVX2
	if (ribbon->avx2)
		return probe_avx2(ribbon, key);
#endif
	return probe_portable(ribbon, key);
}

/* Every key takes the same number of fetches, so that the loop's end is predicted. */
void ribbon_prefetch(const struct ribbon *ribbon, struct key128 key)
{
	const uint8_t *words =
		ribbon->bits + block_offset(ribbon->shape, first_slot(ribbon->shape, key) / RIBBON_BLOCK_SLOTS);
	size_t bytes = ((size_t)LATER_BLOCKS * ribbon->shape.columns + COLUMNS_AT_ONCE) * WORD_BYTES;

	for (size_t at = 0; at < bytes; at += LINE_BYTES)
		__builtin_prefetch(words + at);
	__builtin_prefetch(words + bytes - 1);
}
