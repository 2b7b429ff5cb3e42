#include "blocklist/mail/syntax.h"

/* No byte is read by more failed searches than this, however many comments are left open. */
#define COMMENT_DEPTH_MAX 32

size_t syntax_quoted_length(struct slice text)
{
	for (size_t i = 1; i < text.len; i++) {
		if (text.data[i] == '\\')
			i++;
		else if (text.data[i] == '"')
			return i + 1;
	}
	return 0;
}

size_t syntax_comment_length(struct slice text)
{
	unsigned depth = 1;

	for (size_t i = 1; i < text.len && depth <= COMMENT_DEPTH_MAX; i++) {
		if (text.data[i] == '\\')
			i++;
		else if (text.data[i] == '(')
			depth++;
		else if (text.data[i] == ')' && !--depth)
			return i + 1;
	}
	return 0;
}
