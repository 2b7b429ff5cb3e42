#include "base/cpu.h"
#include "blocklist/mail/digests/digests.h"

#if HAVE_AVX2
#include <immintrin.h>

typedef uint32_t word __attribute__((vector_size(64)));
#define SETS 4
#define REGISTER "v"
#define TARGET TARGET_AVX512
#define INLINE static inline __attribute__((always_inline)) TARGET

INLINE void interleave(word rows[4])
{
	__m512i a = (__m512i)rows[0], b = (__m512i)rows[1], c = (__m512i)rows[2], d = (__m512i)rows[3];

	rows[0] = (word)_mm512_unpacklo_epi64(_mm512_unpacklo_epi32(a, b), _mm512_unpacklo_epi32(c, d));
	rows[1] = (word)_mm512_unpackhi_epi64(_mm512_unpacklo_epi32(a, b), _mm512_unpacklo_epi32(c, d));
	rows[2] = (word)_mm512_unpacklo_epi64(_mm512_unpackhi_epi32(a, b), _mm512_unpackhi_epi32(c, d));
	rows[3] = (word)_mm512_unpackhi_epi64(_mm512_unpackhi_epi32(a, b), _mm512_unpackhi_epi32(c, d));
}

/* The even and the odd quarters of two vectors. */
INLINE void part_quarters(word *a, word *b)
{
	__m512i even = _mm512_shuffle_i32x4((__m512i)*a, (__m512i)*b, 0x88);

	*b = (word)_mm512_shuffle_i32x4((__m512i)*a, (__m512i)*b, 0xdd);
	*a = (word)even;
}

INLINE void load_block(const char *const data[16], const uint32_t len[16], uint32_t at, word words_r[16])
{
	static const uint8_t padding[2 * 64] = { [64] = 0x80 };
	word rows[16];

#pragma GCC unroll 16
	for (size_t lane = 0; lane < 16; lane++) {
		/* If the text ended in an earlier block this wraps round, and so leaves the padding out. */
		uint32_t left = len[lane] - at < 64 ? len[lane] - at : 64;

		rows[lane] =
			(word)_mm512_mask_loadu_epi8(_mm512_loadu_si512(padding + 64 - left),
						     _bzhi_u64(-(uint64_t)(len[lane] > at), left), data[lane] + at);
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++)
		interleave(rows + 4 * i);
#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++) {
		part_quarters(&rows[i], &rows[i + 4]);
		part_quarters(&rows[i + 8], &rows[i + 12]);
		part_quarters(&rows[i], &rows[i + 8]);
		part_quarters(&rows[i + 4], &rows[i + 12]);
	}
#pragma GCC unroll 16
	for (size_t i = 0; i < 16; i++)
		words_r[i] = rows[i];
}

#include "blocklist/mail/digests/lanes.h"

TARGET void digests_avx512(enum digest_kind kind, const struct slice *texts, size_t count, struct key128 *keys_r)
{
	digest_in_lanes(kind, texts, count, keys_r);
}
#endif
