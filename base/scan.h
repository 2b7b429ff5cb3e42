/* Reads long texts 64 bytes at a time. A loop is written once with a scan_fn, and compiled once for each. */
#pragma once

#include "base/coding.h"
#include "base/cpu.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#define SCAN_BLOCK 64
#define SCAN_INLINE static inline __attribute__((always_inline))

/* A bit for each byte of the block that is in one of the ranges, which are a literal of first and last bytes. */
typedef uint64_t scan_fn(const char *block, const char *ranges);

SCAN_INLINE uint64_t scan_portable(const char *block, const char *ranges)
{
	typedef uint8_t lanes __attribute__((vector_size(16)));
	size_t len = __builtin_strlen(ranges);
	uint64_t places = 0;

#pragma GCC unroll 4
	for (size_t at = 0; at < SCAN_BLOCK; at += sizeof(lanes)) {
		lanes bytes, found = { 0 };

		memcpy(&bytes, block + at, sizeof(bytes));
#pragma GCC unroll 4
		for (size_t i = 0; i < len; i += 2) {
			uint8_t first = (uint8_t)ranges[i], span = (uint8_t)(ranges[i + 1] - first);

			found |= (lanes)(span ? bytes - first <= span : bytes == first);
		}
#if HAVE_AVX2
		places |= (uint64_t)_mm_movemask_epi8((__m128i)found) << at;
#else
		for (size_t half = 0; half < sizeof(found); half += 8)
			places |= (load_le64((char *)&found + half) & 0x8040201008040201) * 0x0101010101010101 >>
				  56 << (at + half);
#endif
	}
	return places;
}

#if HAVE_AVX2
SCAN_INLINE TARGET_AVX512 uint64_t scan_avx512(const char *block, const char *ranges)
{
	__m512i bytes = _mm512_loadu_si512(block);
	size_t len = __builtin_strlen(ranges);
	uint64_t places = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < len; i += 2)
		places |= _mm512_cmple_epu8_mask(_mm512_sub_epi8(bytes, _mm512_set1_epi8(ranges[i])),
						 _mm512_set1_epi8((char)(ranges[i + 1] - ranges[i])));
	return places;
}
#else
#define scan_avx512 scan_portable
#endif

/* Takes as many lines as take_line() would, up to `most`, and returns their count. */
size_t take_lines(struct slice *rest, struct slice *lines_r, size_t most);
