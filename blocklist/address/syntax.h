/* The pieces of RFC 5322's syntax that envelopes, headers and entries share. Any bytes will do. */
#pragma once

#include "base/slice.h"

/*
 * The length of the quoted string or comment that starts the text, or 0 if it never ends. Asking at each opening
 * character of a text takes linear time in all, provided that the caller skips whatever follows a backslash.
 */
size_t syntax_quoted_length(struct slice text);
size_t syntax_comment_length(struct slice text);

static inline bool syntax_is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool syntax_is_among(char c, const char *set)
{
	return c && strchr(set, c);
}

static inline bool syntax_is_letter(char c)
{
	return (unsigned char)((c | 0x20) - 'a') < 26;
}

static inline bool syntax_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* What most of any address is made of, and no rule treats specially. */
static inline bool syntax_is_plain(char c)
{
	return syntax_is_letter(c) || syntax_is_digit(c) || c == '.';
}

static inline bool syntax_is_ascii(struct slice text)
{
	for (size_t i = 0; i < text.len; i++)
		if (text.data[i] & 0x80)
			return false;
	return true;
}

/* The place of the first such character, or the text's length. */
static inline size_t syntax_find(struct slice text, char c)
{
	const char *found = text.len ? memchr(text.data, c, text.len) : NULL;

	return found ? (size_t)(found - text.data) : text.len;
}

static inline bool syntax_has(struct slice text, char c)
{
	return syntax_find(text, c) < text.len;
}
