#include "base/cpu.h"
#include "blocklist/mail/digests/digests.h"

#if HAVE_AVX2
#include <immintrin.h>

typedef uint32_t word __attribute__((vector_size(32)));
#define SETS 2
#define REGISTER "x"
#define TARGET TARGET_AVX2
#define INLINE static inline __attribute__((always_inline)) TARGET

INLINE void interleave(word rows[4])
{
	__m256i a = (__m256i)rows[0], b = (__m256i)rows[1], c = (__m256i)rows[2], d = (__m256i)rows[3];

	rows[0] = (word)_mm256_unpacklo_epi64(_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
	rows[1] = (word)_mm256_unpackhi_epi64(_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
	rows[2] = (word)_mm256_unpacklo_epi64(_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
	rows[3] = (word)_mm256_unpackhi_epi64(_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
}

/* What follows the text's whole words, with the padding's first byte. */
INLINE uint32_t last_word(const char *data, uint32_t len)
{
	uint32_t last = 0x80;

	if (len >= 4)
		return (uint32_t)((load_le32(data + len - 4) | (uint64_t)last << 32) >> (32 - len % 4 * 8));
	while (len--)
		last = last << 8 | (uint8_t)data[len];
	return last;
}

INLINE void load_block(const char *const data[8], const uint32_t len[8], uint32_t at, word words_r[16])
{
	uint32_t lasts[8];

#pragma GCC unroll 8
	for (size_t lane = 0; lane < 8; lane++)
		lasts[lane] = last_word(data[lane], len[lane]);
#pragma GCC unroll 2
	for (size_t half = 0; half < 2; half++, at += sizeof(word), words_r += 8) {
		__m256i places = (__m256i)((word){ 0, 1, 2, 3, 4, 5, 6, 7 } + at / 4);
		word rows[8];

#pragma GCC unroll 8
		for (size_t lane = 0; lane < 8; lane++) {
			__m256i whole = _mm256_set1_epi32((int)(len[lane] / 4));

			rows[lane] = (word)_mm256_maskload_epi32((const int *)(data[lane] + at),
								 _mm256_cmpgt_epi32(whole, places)) |
				     (lasts[lane] & (word)_mm256_cmpeq_epi32(whole, places));
		}
		interleave(rows);
		interleave(rows + 4);
#pragma GCC unroll 4
		for (size_t i = 0; i < 4; i++) {
			words_r[i] = (word)_mm256_permute2x128_si256((__m256i)rows[i], (__m256i)rows[i + 4], 0x20);
			words_r[i + 4] = (word)_mm256_permute2x128_si256((__m256i)rows[i], (__m256i)rows[i + 4], 0x31);
		}
	}
}

#include "blocklist/mail/digests/lanes.h"

TARGET void digests_avx2(enum digest_kind kind, const struct slice *texts, size_t count, struct key128 *keys_r)
{
	digest_in_lanes(kind, texts, count, keys_r);
}
#endif
