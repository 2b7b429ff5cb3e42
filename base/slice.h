/* Bytes that belong to someone else. They may hold NULs and need not end in one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/number.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct slice {
	const char *data;
	size_t len;
};

/* The arguments for "%.*s". */
#define SLICE_ARGS(slice) (int)(slice).len, (slice).data ? (slice).data : ""

static inline struct slice slice_make(const void *data, size_t len)
{
	return (struct slice){ data, len };
}

/* NULL gives the empty slice. */
static inline struct slice slice_of(const char *string)
{
	return string ? slice_make(string, strlen(string)) : slice_make("", 0);
}

static inline struct slice slice_skip(struct slice slice, size_t count)
{
	return slice_make(slice.data + count, slice.len - count);
}

static inline bool slice_starts_with(struct slice slice, struct slice prefix)
{
	return slice.len >= prefix.len && (!prefix.len || memcmp(slice.data, prefix.data, prefix.len) == 0);
}

static inline bool slice_equal(struct slice a, struct slice b)
{
	return a.len == b.len && slice_starts_with(a, b);
}

static inline int slice_compare(struct slice a, struct slice b)
{
	size_t shared = a.len < b.len ? a.len : b.len;
	int order = shared ? memcmp(a.data, b.data, shared) : 0;

	return order ? order : (a.len > b.len) - (a.len < b.len);
}

static inline char ascii_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool ascii_is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool ascii_is_letter(char c)
{
	return (unsigned char)((c | 0x20) - 'a') < 26;
}

static inline bool ascii_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool ascii_is_among(char c, const char *set)
{
	return c && strchr(set, c);
}

/* These two ignore ASCII case. */
bool slice_starts_with_word(struct slice slice, const char *word);
bool slice_is_word(struct slice slice, const char *word);

/* Without the ASCII white space at either end. */
struct slice slice_trim(struct slice slice);

/* Takes the next run of bytes that are not among `separators` off `rest`. False when there is none. */
bool slice_next_word(struct slice *rest, const char *separators, struct slice *word_r);

/* Copies as a C string, cut to fit. False if it was cut. */
bool slice_copy(struct slice slice, char *out, size_t size);
