/* Looks at short texts 16 bytes at a time, with the vectors that every processor has. */
#pragma once

#include "base/coding.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define LANES_INLINE static inline __attribute__((always_inline))

typedef uint8_t lanes __attribute__((vector_size(16)));
/* Sets the bytes that pass to all ones, as a comparison does. */
typedef lanes lanes_test(lanes bytes);

LANES_INLINE lanes lanes_load(const char *text)
{
	lanes bytes;

	memcpy(&bytes, text, sizeof(bytes));
	return bytes;
}

/* A bit for each byte that has passed a test. */
LANES_INLINE unsigned lanes_places(lanes passed)
{
#ifdef __SSE2__
	return (unsigned)_mm_movemask_epi8((__m128i)passed);
#else
	unsigned places = 0;

	for (size_t half = 0; half < sizeof(passed); half += 8)
		places |= (load_le64((char *)&passed + half) & 0x8040201008040201) * 0x0101010101010101 >> 56 << half;
	return places;
#endif
}

/* The place of the first byte that passes, or the text's length. Nothing outside the text is read. */
LANES_INLINE size_t lanes_find(struct slice text, lanes_test *test)
{
	char padded[sizeof(lanes)] = { 0 };
	size_t at = 0;

	for (unsigned places; at + sizeof(lanes) < text.len; at += sizeof(lanes))
		if ((places = lanes_places(test(lanes_load(text.data + at)))))
			return at + (size_t)__builtin_ctz(places);
	if (text.len >= sizeof(lanes))
		at = text.len - sizeof(lanes);
	else if (text.len)
		memcpy(padded, text.data, text.len);

	lanes last = lanes_load(text.len >= sizeof(lanes) ? text.data + at : padded);

	return at + (size_t)__builtin_ctz(lanes_places(test(last)) | 1U << (text.len - at));
}
