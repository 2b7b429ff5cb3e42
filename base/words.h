/* Small questions about UTF-8 text as people type and paste it. */
#pragma once

#include <stdint.h>

#include "base/slice.h"

size_t wide_blank_length(struct slice text);

/* The length of the white space, no-break space, byte-order mark or other invisible that the text starts with, or 0. */
static inline size_t blank_length(struct slice text)
{
	unsigned char c = text.len ? text.data[0] : 'x';

	return c >= 0xc2 ? wide_blank_length(text) : ascii_is_space((char)c);
}

struct slice trim_any_blanks(struct slice text);

/* Without such blanks at either end. */
static inline struct slice trim_blanks(struct slice text)
{
	bool bare = text.len && (int8_t)text.data[0] > ' ' && (int8_t)text.data[text.len - 1] > ' ';

	return bare ? text : trim_any_blanks(text);
}

/* Takes the next run of other characters off `rest`. It is empty if there is none. */
struct slice take_word(struct slice *rest);

static inline bool has_char(struct slice text, char c)
{
	return text.len && memchr(text.data, c, text.len);
}

/* What follows the last such character, or all of the text. */
static inline struct slice after_last(struct slice text, char c)
{
	const char *found = text.len ? memrchr(text.data, c, text.len) : NULL;

	return slice_skip(text, found ? (size_t)(found + 1 - text.data) : 0);
}

/* What precedes the first such character, or all of the text. */
static inline struct slice before_first(struct slice text, char c)
{
	const char *found = text.len ? memchr(text.data, c, text.len) : NULL;

	return slice_make(text.data, found ? (size_t)(found - text.data) : text.len);
}

/* Takes that off `rest`, and the character too. */
static inline struct slice take_until(struct slice *rest, char c)
{
	struct slice taken = before_first(*rest, c);

	*rest = slice_skip(*rest, taken.len + (taken.len < rest->len));
	return taken;
}

/* Takes the next line, without its LF, off `rest`. False at the end. */
static inline bool take_line(struct slice *rest, struct slice *line_r)
{
	if (!rest->len)
		return false;
	*line_r = take_until(rest, '\n');
	return true;
}

/* Takes the word off the front of the text, if it stands there in any ASCII case. */
bool take_prefix(struct slice *text, const char *word);
/* The text without the byte-order marks that start it. A file that was joined from several has one on other lines. */
static inline struct slice without_byte_order_mark(struct slice text)
{
	while (text.len >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0)
		text = slice_skip(text, 3);
	return text;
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

/* Whether the trimmed line starts with #, ; or //. */
bool starts_comment(struct slice line);

/* Whether it has no letter, digit or @: a blank line, a rule of dashes, a row of separators. */
bool is_filler(struct slice line);
