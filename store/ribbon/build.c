/*
 * Each key asks that the slots which its coefficients name add up to zero, modulo 2, in every column. Gaussian
 * elimination gives each equation a first slot of its own, and back substitution then fills the slots from the last.
 * Equations that all equal zero cannot contradict each other, so no build fails or starts again.
 */
#include "store/ribbon/layout.h"

static uint64_t rows_size(struct ribbon_shape shape)
{
	return (uint64_t)shape.blocks * RIBBON_BLOCK_SLOTS * sizeof(uint128);
}

uint64_t ribbon_build_memory(struct ribbon_shape shape)
{
	return rows_size(shape) + ribbon_size(shape);
}

int ribbon_builder_init(struct ribbon_builder *builder, struct ribbon_shape shape, struct error *err)
{
	*builder = (struct ribbon_builder){ shape, cpu_has_avx2() };
	return region_create(&builder->rows, rows_size(shape), true, err);
}

void ribbon_builder_free(struct ribbon_builder *builder)
{
	region_free(&builder->rows);
}

/* `row` is the equation that starts at this one's first slot, or 0. */
static inline void add_equation(uint128 *row, uint128 equation)
{
	uint64_t low = (uint64_t)equation, high = (uint64_t)(equation >> 64);

	while (*row) {
		low ^= (uint64_t)*row;
		high ^= (uint64_t)(*row >> 64);
		if (low) {
			/* At least 1, since both had their first bit set. */
			unsigned zeros = (unsigned)__builtin_ctzll(low);

			low = low >> zeros | high << (64 - zeros);
			high >>= zeros;
			row += zeros;
		} else if (high) {
			unsigned zeros = (unsigned)__builtin_ctzll(high);

			low = high >> zeros;
			high = 0;
			row += 64 + zeros;
		} else {
			/* It follows from the others. */
			return;
		}
	}
	*row = (uint128)high << 64 | low;
}

void ribbon_builder_add(struct ribbon_builder *builder, const struct key128 *keys, size_t count)
{
	const struct ribbon_shape shape = builder->shape;
	uint128 *rows = builder->rows.data;

	for (size_t i = 0; i < count; i++)
		add_equation(rows + first_slot(shape, keys[i]), coefficients(keys[i]));
}

/* A slot where no equation starts may have any values. It gets random ones, which is what turns absent keys away. */
static inline uint32_t free_values(const uint128 *rows, uint64_t slot, unsigned first_column)
{
	return (uint32_t)(scramble(scramble(slot + 1)) >> first_column) & -(uint32_t)!rows[slot];
}

/* Both fill up to COLUMNS_AT_ONCE columns. A column's window holds its values in the slots after the one at hand. */
static void solve_portable(const struct ribbon_builder *builder, unsigned first_column, char *bits)
{
	const uint128 *rows = builder->rows.data;
	uint128 windows[COLUMNS_AT_ONCE] = { 0 };

	for (uint64_t block = builder->shape.blocks; block-- > 0;) {
		size_t columns = smaller(block_columns(builder->shape, block) - first_column, COLUMNS_AT_ONCE);
		char *words = bits + block_offset(builder->shape, block) + (size_t)first_column * WORD_BYTES;

		for (uint64_t slot = (block + 1) * RIBBON_BLOCK_SLOTS; slot-- > block * RIBBON_BLOCK_SLOTS;) {
			uint32_t chosen = free_values(rows, slot, first_column);

			for (size_t i = 0; i < columns; i++) {
				uint128 terms = (windows[i] & rows[slot] >> 1) ^ (chosen >> i & 1);

				windows[i] = windows[i] << 1 |
					     (unsigned)__builtin_parityll((uint64_t)terms ^ (uint64_t)(terms >> 64));
			}
		}
		for (size_t i = 0; i < columns; i++)
			save_le32(words + i * WORD_BYTES, (uint32_t)windows[i]);
	}
}

#if HAVE_AVX2
/* Each lane is a column, and `window` has its four words. */
static inline TARGET_AVX2 void solve_slot(const uint128 *row, uint32_t chosen, __m256i window[LATER_BLOCKS])
{
	__m256i terms =
		_mm256_sllv_epi32(_mm256_set1_epi32((int)chosen), _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));

	terms = _mm256_srli_epi32(terms, 31);
#pragma GCC unroll 4
	for (size_t i = LATER_BLOCKS; i-- > 0;) {
		__m256i mask = _mm256_set1_epi32((int)load_le32((const char *)row + i * WORD_BYTES));

		window[i] = _mm256_slli_epi32(window[i], 1);
		if (i)
			window[i] = _mm256_or_si256(window[i], _mm256_srli_epi32(window[i - 1], 31));
		terms = _mm256_xor_si256(terms, _mm256_and_si256(window[i], mask));
	}
	window[0] = _mm256_or_si256(window[0], _mm256_srli_epi32(parities(terms), 31));
}

static TARGET_AVX2 void solve_avx2(const struct ribbon_builder *builder, unsigned first_column, char *bits)
{
	const uint128 *rows = builder->rows.data;
	__m256i window[LATER_BLOCKS] = { 0 };

	for (uint64_t block = builder->shape.blocks; block-- > 0;) {
		size_t columns = smaller(block_columns(builder->shape, block) - first_column, COLUMNS_AT_ONCE);
		char words[sizeof(__m256i)];

		for (uint64_t slot = (block + 1) * RIBBON_BLOCK_SLOTS; slot-- > block * RIBBON_BLOCK_SLOTS;)
			solve_slot(&rows[slot], free_values(rows, slot, first_column), window);
		_mm256_storeu_si256((void *)words, window[0]);
		memcpy(bits + block_offset(builder->shape, block) + (size_t)first_column * WORD_BYTES, words,
		       columns * WORD_BYTES);
	}
}
#endif

static void solve(const struct ribbon_builder *builder, unsigned first_column, char *bits)
{
#if HAVE_AVX2
	if (builder->avx2) {
		solve_avx2(builder, first_column, bits);
		return;
	}
#endif
	solve_portable(builder, first_column, bits);
}

int ribbon_builder_finish(const struct ribbon_builder *builder, struct region *bits_r, struct error *err)
{
	if (region_create(bits_r, ribbon_size(builder->shape), true, err) < 0)
		return -1;
	for (unsigned column = 0; column < builder->shape.columns; column += COLUMNS_AT_ONCE)
		solve(builder, column, bits_r->data);
	return 0;
}
