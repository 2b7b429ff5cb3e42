/* The pieces of RFC 5322's syntax that envelopes, headers and entries share. Any bytes will do. */
#pragma once

#include "base/words.h"

/*
 * The length of the quoted string or comment that starts the text, or 0 if it never ends. Asking at each opening
 * character of a text takes linear time in all, provided that the caller skips whatever follows a backslash.
 */
size_t syntax_quoted_length(struct slice text);
size_t syntax_comment_length(struct slice text);

/* What most of any address is made of, and no rule treats specially. */
static inline bool syntax_is_plain(char c)
{
	return ascii_is_letter(c) || ascii_is_digit(c) || c == '.';
}

static inline bool syntax_is_ascii(struct slice text)
{
	for (size_t i = 0; i < text.len; i++)
		if (text.data[i] & 0x80)
			return false;
	return true;
}
