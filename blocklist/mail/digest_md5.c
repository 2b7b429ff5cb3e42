#include "blocklist/mail/digest_md5.h"

#include "base/cpu.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#define BLOCK 64
#define WORDS 16
/* The padding takes a byte, and the length eight. */
#define TRAILER 9
#define INLINE static inline __attribute__((always_inline))

static const uint32_t initial[4] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 };

/* The whole part of 2^32 |sin(step + 1)|. */
static const uint32_t sines[64] = {
	0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
	0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
	0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
	0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
	0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
	0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
	0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
	0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};

static const uint8_t rotations[4][4] = { { 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 } };

INLINE unsigned word_of_step(unsigned step)
{
	static const uint8_t first[4] = { 0, 1, 5, 0 }, stride[4] = { 1, 5, 3, 7 };

	return (first[step / 16] + stride[step / 16] * step) % WORDS;
}

/*
 * One step, on a state of four words or of four vectors of words, in registers of that kind. `b` is the last to be
 * known, so all that can be is summed before it is needed, and the empty asm keeps the compiler from reordering that
 * sum.
 */
#define STEP(type, kind, state, words, sine, step) \
	do { \
		type b = (state)[(65 - (step)) % 4], c = (state)[(66 - (step)) % 4], d = (state)[(67 - (step)) % 4]; \
		type a = (state)[(64 - (step)) % 4] + ((words)[word_of_step(step)] + (sine)); \
		unsigned rotation = rotations[(step) / 16][(step) % 4]; \
		if ((step) / 16 == 1) \
			a += c & ~d; \
		__asm__("" : "+" kind(a)); \
		a += (step) < 16 ? d ^ (b & (c ^ d)) : (step) < 32 ? b & d : (step) < 48 ? b ^ (c ^ d) : c ^ (b | ~d); \
		(state)[(64 - (step)) % 4] = b + (a << rotation | a >> (32 - rotation)); \
	} while (0)

static void compress_one(uint32_t state[4], const char *block)
{
	uint32_t words[WORDS], next[4] = { state[0], state[1], state[2], state[3] };

	for (size_t i = 0; i < WORDS; i++)
		words[i] = load_le32(block + 4 * i);
#pragma GCC unroll 64
	for (unsigned step = 0; step < 64; step++)
		STEP(uint32_t, "r", next, words, sines[step], step);
	for (size_t i = 0; i < 4; i++)
		state[i] += next[i];
}

struct key128 md5_one(struct slice text)
{
	uint32_t state[4] = { initial[0], initial[1], initial[2], initial[3] };
	size_t rest = text.len % BLOCK, whole = text.len - rest, padded = rest + TRAILER > BLOCK ? 2 * BLOCK : BLOCK;
	char last[2 * BLOCK] = { 0 }, digest[sizeof(state)];

	for (size_t at = 0; at < whole; at += BLOCK)
		compress_one(state, text.data + at);
	if (rest)
		memcpy(last, text.data + whole, rest);
	last[rest] = (char)0x80;
	save_le64(last + padded - 8, (uint64_t)text.len * 8);
	for (size_t at = 0; at < padded; at += BLOCK)
		compress_one(state, last + at);
	for (size_t i = 0; i < 4; i++)
		save_le32(digest + 4 * i, state[i]);
	return key128_load(digest);
}

#if HAVE_AVX2
#define LANES 8
/* Each step waits for the one before, so two sets of lanes are interleaved to keep the processor busy. */
#define SETS 2
/* Longer texts would hold up the other lanes, and shorter ones have no last word to read. */
#define LONGEST 1024
#define SHORTEST 4

typedef uint32_t vector __attribute__((vector_size(4 * LANES)));

/* Texts that wait for a full set of lanes. */
struct queue {
	const char *data[SETS * LANES];
	uint32_t len[SETS * LANES];
	uint32_t whole[SETS * LANES]; /* how many whole words it has */
	uint32_t last[SETS * LANES]; /* the word after those, with the padding's first byte */
	struct key128 *key[SETS * LANES];
	size_t count;
};

/* Eight words of a text from `at`, then its padding and zeros. It reads no byte outside the text. */
INLINE TARGET_AVX2 __m256i load_words(const struct queue *queue, size_t lane, uint32_t at)
{
	__m256i last = _mm256_set1_epi32((int)queue->last[lane]), whole = _mm256_set1_epi32((int)queue->whole[lane]);
	__m256i places = _mm256_add_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)(at / 4)));

	return _mm256_maskload_epi32((const int *)(queue->data[lane] + at), _mm256_cmpgt_epi32(whole, places)) |
	       (last & _mm256_cmpeq_epi32(whole, places));
}

/* Transposes the four words in each half of four vectors. */
INLINE TARGET_AVX2 void transpose_halves(__m256i rows[4])
{
	__m256i low01 = _mm256_unpacklo_epi32(rows[0], rows[1]), high01 = _mm256_unpackhi_epi32(rows[0], rows[1]);
	__m256i low23 = _mm256_unpacklo_epi32(rows[2], rows[3]), high23 = _mm256_unpackhi_epi32(rows[2], rows[3]);

	rows[0] = _mm256_unpacklo_epi64(low01, low23);
	rows[1] = _mm256_unpackhi_epi64(low01, low23);
	rows[2] = _mm256_unpacklo_epi64(high01, high23);
	rows[3] = _mm256_unpackhi_epi64(high01, high23);
}

/* Half a block of eight texts, as one vector for each word. */
INLINE TARGET_AVX2 void load_half(const struct queue *queue, size_t set, uint32_t at, vector *words_r)
{
	__m256i rows[LANES];

#pragma GCC unroll 8
	for (size_t lane = 0; lane < LANES; lane++)
		rows[lane] = load_words(queue, set * LANES + lane, at);
	transpose_halves(rows);
	transpose_halves(rows + 4);
#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++) {
		words_r[i] = (vector)_mm256_permute2x128_si256(rows[i], rows[i + 4], 0x20);
		words_r[i + 4] = (vector)_mm256_permute2x128_si256(rows[i], rows[i + 4], 0x31);
	}
}

/* Works the block at `at` into the state of each text that reaches it. */
INLINE TARGET_AVX2 void compress_sets(const struct queue *queue, size_t sets, uint32_t at, vector state[SETS][4])
{
	vector words[SETS][WORDS], next[SETS][4], going[SETS];
	const uint32_t *table = sines;

	/* A vector of constants is cheaper loaded than built, which the compiler does if it knows them. */
	__asm__ volatile("" : "+r"(table));
#pragma GCC unroll 2
	for (size_t set = 0; set < sets; set++) {
		vector len;

		memcpy(&len, queue->len + set * LANES, sizeof(len));
		load_half(queue, set, at, words[set]);
		load_half(queue, set, at + BLOCK / 2, words[set] + WORDS / 2);
		going[set] = (vector)(len + TRAILER > at);
		words[set][WORDS - 2] |= len * 8 & (vector)(len + TRAILER <= at + BLOCK);
#pragma GCC unroll 4
		for (size_t i = 0; i < 4; i++)
			next[set][i] = state[set][i];
	}
#pragma GCC unroll 64
	for (unsigned step = 0; step < 64; step++) {
		STEP(vector, "x", next[0], words[0], table[step], step);
		if (sets == SETS)
			STEP(vector, "x", next[1], words[1], table[step], step);
	}
#pragma GCC unroll 8
	for (size_t i = 0; i < sets * 4; i++)
		state[i / 4][i % 4] += next[i / 4][i % 4] & going[i / 4];
}

INLINE TARGET_AVX2 void save_keys(const vector state[4], struct key128 *const keys_r[LANES])
{
	const __m256i big_endian =
		_mm256_broadcastsi128_si256(_mm_setr_epi8(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8));
	__m256i rows[4] = { (__m256i)state[0], (__m256i)state[1], (__m256i)state[2], (__m256i)state[3] };

	transpose_halves(rows);
#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++)
		_mm256_storeu2_m128i((__m128i *)keys_r[i + 4], (__m128i *)keys_r[i],
				     _mm256_shuffle_epi8(rows[i], big_endian));
}

INLINE TARGET_AVX2 void digest_sets(const struct queue *queue, size_t sets)
{
	vector state[SETS][4];
	uint32_t longest = 0;

	for (size_t i = 0; i < sets * LANES; i++)
		longest = queue->len[i] > longest ? queue->len[i] : longest;
#pragma GCC unroll 8
	for (size_t i = 0; i < sets * 4; i++)
		state[i / 4][i % 4] = (vector){ 0 } + initial[i % 4];
	for (uint32_t at = 0; at < longest + TRAILER; at += BLOCK) {
		/* Else the compiler hoists every lane's loads out of this loop, and spills them. */
		__asm__ volatile("" ::: "memory");
		compress_sets(queue, sets, at, state);
	}
	for (size_t set = 0; set < sets; set++)
		save_keys(state[set], queue->key + set * LANES);
}

static TARGET_AVX2 void empty_queue(struct queue *queue)
{
	for (size_t i = queue->count; i % LANES; i++) {
		queue->data[i] = queue->data[0];
		queue->len[i] = queue->len[0];
		queue->whole[i] = queue->whole[0];
		queue->last[i] = queue->last[0];
		queue->key[i] = queue->key[0];
	}
	if (queue->count > LANES)
		digest_sets(queue, SETS);
	else if (queue->count > 1)
		digest_sets(queue, 1);
	else if (queue->count)
		*queue->key[0] = md5_one(slice_make(queue->data[0], queue->len[0]));
	queue->count = 0;
}

INLINE TARGET_AVX2 void enqueue(struct queue *queue, struct slice text, struct key128 *key_r)
{
	size_t lane = queue->count++;
	uint64_t end = load_le32(text.data + text.len - 4) | UINT64_C(0x80) << 32;

	queue->data[lane] = text.data;
	queue->len[lane] = (uint32_t)text.len;
	queue->whole[lane] = (uint32_t)text.len / 4;
	queue->last[lane] = (uint32_t)(end >> (32 - text.len % 4 * 8));
	queue->key[lane] = key_r;
	if (lane + 1 == SETS * LANES)
		empty_queue(queue);
}

/* The few texts of more than one block go together, so that they do not slow the rest. */
static TARGET_AVX2 void md5_many_avx2(const struct slice *texts, size_t count, struct key128 *keys_r)
{
	struct queue one_block, longer;

	one_block.count = longer.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (texts[i].len < SHORTEST || texts[i].len > LONGEST)
			keys_r[i] = md5_one(texts[i]);
		else if (texts[i].len + TRAILER <= BLOCK)
			enqueue(&one_block, texts[i], &keys_r[i]);
		else
			enqueue(&longer, texts[i], &keys_r[i]);
	}
	empty_queue(&one_block);
	empty_queue(&longer);
}
#endif

void md5_many(const struct slice *texts, size_t count, struct key128 *keys_r)
{
#if HAVE_AVX2
	if (cpu_has_avx2()) {
		md5_many_avx2(texts, count, keys_r);
		return;
	}
#endif
	for (size_t i = 0; i < count; i++)
		keys_r[i] = md5_one(texts[i]);
}
