/*
 * Adding and probing. For each of its lines a key has a 64-bit pattern: eight 6-bit fields, each naming a bit of one
 * of the line's words; 3 bits for the first of the words that are used; and 13 that pick the line within the page.
 */
#include "store/bloom/bloom.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/cpu.h"
#include "base/region.h"
#include "base/units.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#define FIELD_BITS 6
#define FIRST_WORD_AT 48
#define LINE_CHOICE_AT 51
/* How far a batch fetches ahead: enough to keep the memory system busy. */
#define KEYS_AHEAD 16

/* The loops below are written once, and compiled once for each way to treat a line. */
#define INLINE static inline __attribute__((always_inline))
/* Both say whether the line had all the bits. */
typedef bool set_line_fn(uint8_t *line, uint64_t pattern, unsigned bits);
typedef bool test_line_fn(const uint8_t *line, uint64_t pattern, unsigned bits);

INLINE uint64_t first_line(const struct bloom *bloom, struct key128 key)
{
#ifdef __SIZEOF_INT128__
	return (uint64_t)((unsigned __int128)key.high * bloom->shape.lines >> 64);
#else
	return XXH_mult64to128(key.high, bloom->shape.lines).high64;
#endif
}

/* SplitMix64, so that each line's pattern depends on every bit of `low`. */
INLINE uint64_t later_pattern(struct key128 key, unsigned nth)
{
	uint64_t x = key.low + nth * UINT64_C(0x9e3779b97f4a7c15);

	x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
	return x ^ x >> 31;
}

INLINE uint64_t later_line(const struct bloom *bloom, uint64_t first, uint64_t pattern)
{
	uint64_t page = first - first % BLOOM_PAGE_LINES, left = bloom->shape.lines - page;
	uint64_t page_lines = left < BLOOM_PAGE_LINES ? left : BLOOM_PAGE_LINES;

	return page + ((pattern >> LINE_CHOICE_AT) * page_lines >> (64 - LINE_CHOICE_AT));
}

INLINE uint8_t *line_at(const struct bloom *bloom, uint64_t line)
{
	return bloom->bits + line * BLOOM_LINE_BYTES;
}

INLINE void prefetch_key(const struct bloom *bloom, struct key128 key)
{
	uint64_t first = first_line(bloom, key);

	__builtin_prefetch(line_at(bloom, first));
	for (unsigned nth = 1; nth < bloom->shape.lines_per_key; nth++)
		__builtin_prefetch(line_at(bloom, later_line(bloom, first, later_pattern(key, nth))));
}

INLINE bool add_key(const struct bloom *bloom, struct key128 key, set_line_fn *set)
{
	uint64_t first = first_line(bloom, key);
	bool had = set(line_at(bloom, first), key.low, bloom->shape.bits_per_line);

	for (unsigned nth = 1; nth < bloom->shape.lines_per_key; nth++) {
		uint64_t pattern = later_pattern(key, nth);

		had &= set(line_at(bloom, later_line(bloom, first, pattern)), pattern, bloom->shape.bits_per_line);
	}
	return had;
}

INLINE bool probe_key(const struct bloom *bloom, struct key128 key, test_line_fn *test)
{
	uint64_t first = first_line(bloom, key);
	bool maybe = test(line_at(bloom, first), key.low, bloom->shape.bits_per_line);

	for (unsigned nth = 1; nth < bloom->shape.lines_per_key && maybe; nth++) {
		uint64_t pattern = later_pattern(key, nth);

		maybe = test(line_at(bloom, later_line(bloom, first, pattern)), pattern, bloom->shape.bits_per_line);
	}
	return maybe;
}

/* The filter is passed by value so that a store to its bits cannot make the compiler read its shape again. */
INLINE void add_keys(struct bloom bloom, const struct key128 *keys, size_t count, set_line_fn *set)
{
	for (size_t i = 0; i < count && i < KEYS_AHEAD; i++)
		prefetch_key(&bloom, keys[i]);
	for (size_t i = 0; i < count; i++) {
		if (i + KEYS_AHEAD < count)
			prefetch_key(&bloom, keys[i + KEYS_AHEAD]);
		add_key(&bloom, keys[i], set);
	}
}

INLINE void add_new_keys(struct bloom bloom, const struct key128 *keys, size_t count, bool *seen, set_line_fn *set)
{
	for (size_t i = 0; i < count; i++) {
		if (i + KEYS_AHEAD < count && !seen[i + KEYS_AHEAD])
			prefetch_key(&bloom, keys[i + KEYS_AHEAD]);
		if (!seen[i])
			seen[i] = add_key(&bloom, keys[i], set);
	}
}

INLINE void prefetch_first_line(const struct bloom *bloom, struct key128 key)
{
	__builtin_prefetch(line_at(bloom, first_line(bloom, key)), 0, 2);
}

/*
 * Each key has its own filter if `step` is 1, and all have the first if it is 0. Only first lines are fetched ahead,
 * since they turn most absent keys away. The second cache takes more fetches at once than the first, but a whole batch
 * at once is slower than some.
 */
INLINE void probe_keys(const struct bloom *const *blooms, size_t step, const struct key128 *keys, size_t count,
		       bool *restrict maybe_r, test_line_fn *test)
{
	const size_t ahead = (size_t)4 * KEYS_AHEAD;

	for (size_t i = 0; i < count && i < ahead; i++)
		prefetch_first_line(blooms[i * step], keys[i]);
	for (size_t i = 0; i < count; i++) {
		if (i + ahead < count)
			prefetch_first_line(blooms[(i + ahead) * step], keys[i + ahead]);
		maybe_r[i] = probe_key(blooms[i * step], keys[i], test);
	}
}

INLINE unsigned nth_word(uint64_t pattern, unsigned nth)
{
	return ((unsigned)(pattern >> FIRST_WORD_AT) + nth) % BLOOM_LINE_WORDS;
}

INLINE unsigned bit_of_word(uint64_t pattern, unsigned word)
{
	return (pattern >> FIELD_BITS * word) % 64;
}

INLINE bool set_portable(uint8_t *line, uint64_t pattern, unsigned bits)
{
	uint64_t all = 1;

	for (unsigned nth = 0; nth < bits; nth++) {
		unsigned word = nth_word(pattern, nth), bit = bit_of_word(pattern, word);
		uint64_t old = load_le64(line + 8 * word);

		all &= old >> bit;
		save_le64(line + 8 * word, old | UINT64_C(1) << bit);
	}
	return all;
}

INLINE bool test_portable(const uint8_t *line, uint64_t pattern, unsigned bits)
{
	uint64_t all = 1;

	for (unsigned nth = 0; nth < bits; nth++) {
		unsigned word = nth_word(pattern, nth);

		all &= load_le64(line + 8 * word) >> bit_of_word(pattern, word);
	}
	return all;
}

#if HAVE_AVX2
#define USED(bits, word) ((word) % BLOOM_LINE_WORDS < (bits))
#define USED_4(bits, word) USED(bits, word), USED(bits, (word) + 1), USED(bits, (word) + 2), USED(bits, (word) + 3)
#define USED_16(bits) USED_4(bits, 0), USED_4(bits, 4), USED_4(bits, 8), USED_4(bits, 12)

/* Each row is so many ones, then zeros up to a line's words, twice: reading from inside it rotates them. */
static const uint64_t words_used[BLOOM_LINE_WORDS][2 * BLOOM_LINE_WORDS] = {
	{ USED_16(1) }, { USED_16(2) }, { USED_16(3) }, { USED_16(4) },
	{ USED_16(5) }, { USED_16(6) }, { USED_16(7) }, { USED_16(8) },
};

/* The key's bits in the four words that start at `word`. */
INLINE TARGET_AVX2 __m256i half_mask(uint64_t pattern, unsigned bits, int word)
{
	const uint64_t *used = words_used[bits - 1] + BLOOM_LINE_WORDS - nth_word(pattern, 0) + word;
	__m256i fields = _mm256_setr_epi64x(FIELD_BITS * word, FIELD_BITS * (word + 1), FIELD_BITS * (word + 2),
					    FIELD_BITS * (word + 3));
	__m256i places = _mm256_srlv_epi64(_mm256_set1_epi64x((long long)pattern), fields) & _mm256_set1_epi64x(63);

	return _mm256_sllv_epi64(_mm256_loadu_si256((const __m256i *)used), places);
}

INLINE TARGET_AVX2 bool test_avx2(const uint8_t *line, uint64_t pattern, unsigned bits)
{
	const __m256i *halves = (const __m256i *)line;
	__m256i missing = (half_mask(pattern, bits, 0) & ~halves[0]) | (half_mask(pattern, bits, 4) & ~halves[1]);

	return _mm256_testz_si256(missing, missing);
}

INLINE TARGET_AVX2 bool set_avx2(uint8_t *line, uint64_t pattern, unsigned bits)
{
	__m256i *halves = (__m256i *)line;
	bool had = test_avx2(line, pattern, bits);

	halves[0] |= half_mask(pattern, bits, 0);
	halves[1] |= half_mask(pattern, bits, 4);
	return had;
}

static TARGET_AVX2 void probe_each_avx2(const struct bloom *const *blooms, const struct key128 *keys, size_t count,
					bool *maybe_r)
{
	probe_keys(blooms, 1, keys, count, maybe_r, test_avx2);
}

static TARGET_AVX2 void add_key_avx2(const struct bloom *bloom, struct key128 key)
{
	add_key(bloom, key, set_avx2);
}

static TARGET_AVX2 bool probe_key_avx2(const struct bloom *bloom, struct key128 key)
{
	return probe_key(bloom, key, test_avx2);
}

static TARGET_AVX2 void add_keys_avx2(const struct bloom *bloom, const struct key128 *keys, size_t count)
{
	add_keys(*bloom, keys, count, set_avx2);
}

static TARGET_AVX2 void add_new_keys_avx2(const struct bloom *bloom, const struct key128 *keys, size_t count,
					  bool *seen)
{
	add_new_keys(*bloom, keys, count, seen, set_avx2);
}

static TARGET_AVX2 void probe_keys_avx2(const struct bloom *bloom, const struct key128 *keys, size_t count,
					bool *maybe_r)
{
	probe_keys(&bloom, 0, keys, count, maybe_r, test_avx2);
}

#define EITHER(bloom, fast, portable) ((bloom)->avx2 ? (fast) : (portable))
#else
#define EITHER(bloom, fast, portable) (portable)
#endif

void bloom_add(struct bloom *bloom, struct key128 key)
{
	EITHER(bloom, add_key_avx2(bloom, key), (void)add_key(bloom, key, set_portable));
}

bool bloom_may_contain(const struct bloom *bloom, struct key128 key)
{
	return EITHER(bloom, probe_key_avx2(bloom, key), probe_key(bloom, key, test_portable));
}

void bloom_prefetch(const struct bloom *bloom, struct key128 key)
{
	prefetch_key(bloom, key);
}

void bloom_add_many(struct bloom *bloom, const struct key128 *keys, size_t count)
{
	EITHER(bloom, add_keys_avx2(bloom, keys, count), add_keys(*bloom, keys, count, set_portable));
}

void bloom_add_unseen(struct bloom *bloom, const struct key128 *keys, size_t count, bool *seen)
{
	EITHER(bloom, add_new_keys_avx2(bloom, keys, count, seen),
	       add_new_keys(*bloom, keys, count, seen, set_portable));
}

void bloom_probe_many(const struct bloom *bloom, const struct key128 *keys, size_t count, bool *maybe_r)
{
	EITHER(bloom, probe_keys_avx2(bloom, keys, count, maybe_r),
	       probe_keys(&bloom, 0, keys, count, maybe_r, test_portable));
}

void bloom_probe_each(const struct bloom *const *blooms, const struct key128 *keys, size_t count, bool *maybe_r)
{
	EITHER(*blooms, probe_each_avx2(blooms, keys, count, maybe_r),
	       probe_keys(blooms, 1, keys, count, maybe_r, test_portable));
}

struct key128 bloom_hash(struct slice bytes)
{
	XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.len);

	return (struct key128){ hash.high64, hash.low64 };
}

int bloom_init(struct bloom *bloom, struct bloom_shape shape, struct error *err)
{
	struct region memory;
	int result = region_create(&memory, bloom_size(shape), true, err);

	*bloom = (struct bloom){ shape, memory.data, cpu_has_avx2() };
	if (result < 0)
		return error_code(err, ENOMEM, "out of memory for a filter of %s", format_size(bloom_size(shape)).text);
	return 0;
}

void bloom_free(struct bloom *bloom)
{
	if (bloom->bits)
		region_free(&(struct region){ bloom->bits, bloom_size(bloom->shape) });
	bloom->bits = NULL;
}

void bloom_merge(struct bloom *bloom, const struct bloom *other)
{
	uint64_t size = bloom_size(bloom->shape);

	for (uint64_t at = 0; at < size; at += 8)
		save_le64(bloom->bits + at, load_le64(bloom->bits + at) | load_le64(other->bits + at));
}

double bloom_fill(const struct bloom *bloom)
{
	uint64_t size = bloom_size(bloom->shape), set = 0;

	for (uint64_t at = 0; at < size; at += 8)
		set += (uint64_t)__builtin_popcountll(load_le64(bloom->bits + at));
	return (double)set / ((double)size * 8);
}
