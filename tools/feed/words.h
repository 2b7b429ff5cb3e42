/* Small questions about UTF-8 text as people type and paste it. */
#pragma once

#include <stdint.h>

#include "base/slice.h"

size_t wide_blank_length(struct slice text);

/* The length of the white space, no-break space, byte-order mark or other invisible that the text starts with, or 0. */
static inline size_t blank_length(struct slice text)
{
	unsigned char c = text.len ? text.data[0] : 'x';

	return c >= 0xc2 ? wide_blank_length(text) : c == ' ' || (c >= '\t' && c <= '\r');
}

/* Without such blanks at either end. */
struct slice trim_blanks(struct slice text);

/* Takes the next run of other characters off `rest`. It is empty if there is none. */
struct slice take_word(struct slice *rest);

/* Takes the next line, without its LF, off `rest`. False at the end. */
bool take_line(struct slice *rest, struct slice *line_r);

static inline bool has_char(struct slice text, char c)
{
	return text.len && memchr(text.data, c, text.len);
}

/* Whether it is one or more of those bytes. */
bool consists_of(struct slice text, const char *bytes);

static inline bool is_number(struct slice text)
{
	return consists_of(text, "0123456789");
}

/* What is between straight, curly or angled quotes, trimmed; or the text as it is. */
struct slice unquote(struct slice text);

/* Whether two names of columns are the same, but for case. */
bool same_name(struct slice a, struct slice b);

/* Whether the word, in any ASCII case, is among those that spaces part in `words`. */
bool is_one_of(struct slice word, const char *words);

/* How many LFs it holds, at the speed of memory. */
uint64_t count_lines(struct slice text);
