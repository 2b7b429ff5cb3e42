/*
 * Names, groups, brackets and routes need no grammar of their own: whatever the damage around it, an address is a run
 * of words joined by dots and an @, outside comments, quoted names and encoded words.
 */
#include "blocklist/mail/header.h"

#include "blocklist/mail/syntax.h"

struct run {
	bool has_at;
	bool spaced; /* there was space or a comment inside it */
};

/* =?CHARSET?ENCODING?TEXT?= can only be part of a name, whatever careless mailers leave unencoded in it. */
static size_t encoded_word_length(struct slice text)
{
	unsigned signs = 0;

	if (!slice_starts_with(text, slice_of("=?")))
		return 0;
	for (size_t i = 1; i + 1 < text.len && !ascii_is_space(text.data[i]) && text.data[i] != '\\'; i++)
		if (text.data[i] == '?' && ++signs == 4)
			return text.data[i + 1] == '=' ? i + 2 : 0;
	return 0;
}

/* The length of the space or comment that starts the text. A quote or parenthesis with no partner counts as space. */
static size_t gap_length(struct slice text)
{
	size_t len;

	switch (text.data[0]) {
	case '(':
		len = syntax_comment_length(text);
		return len ? len : 1;
	case '"':
		return !syntax_quoted_length(text);
	default:
		return text.data[0] == ')' || ascii_is_space(text.data[0]);
	}
}

static bool skip_gap(struct slice *rest)
{
	size_t before = rest->len, len;

	while (rest->len && (len = gap_length(*rest)))
		*rest = slice_skip(*rest, len);
	return rest->len < before;
}

static bool is_separator(char c)
{
	return c == ',' || c == ';' || c == ':' || c == '<' || c == '>';
}

/* Copies a quoted string, an escaped character or a plain one, unfolded. */
static void copy_piece(struct slice *rest, struct buf *address)
{
	size_t len = 1;

	if (rest->data[0] == '"')
		len = syntax_quoted_length(*rest);
	else if (rest->data[0] == '\\' && rest->len > 1)
		len = 2;
	for (size_t i = 0; i < len; i++)
		if (rest->data[i] != '\r' && rest->data[i] != '\n')
			buf_append_char(address, rest->data[i]);
	*rest = slice_skip(*rest, len);
}

/* Whether the next word is followed by an @, and so starts another address. */
static bool starts_address(struct slice text)
{
	size_t len = 0;

	while (len < text.len && !ascii_is_among(text.data[len], "@,;:<>()\"") && !ascii_is_space(text.data[len]))
		len++;
	return len < text.len && text.data[len] == '@';
}

static struct run copy_run(struct slice *rest, struct buf *address)
{
	struct run run = { 0 };

	for (;;) {
		char last = rest->data[0];

		run.has_at |= last == '@';
		copy_piece(rest, address);

		bool gap = skip_gap(rest);

		if (!rest->len || is_separator(rest->data[0]))
			return run;
		if (!gap)
			continue;
		if (!ascii_is_among(last, ".@") && !ascii_is_among(rest->data[0], ".@"))
			return run;
		if (run.has_at && starts_address(*rest))
			return run;
		run.spaced = true;
	}
}

static bool is_address(struct run run, char before, struct slice text, char after)
{
	/* MTAs read <"a@b"> as a@b. */
	if (!run.has_at)
		return before == '<' && after == '>' && has_char(text, '@');
	/* "Sales @ example.com <...>" is a name, and "<@relay,@relay:...>" a route. */
	if (run.spaced && after == '<')
		return false;
	return text.len > 1 && (text.data[0] != '@' || after == '>' || after == '\0');
}

bool header_next_address(struct slice *rest, struct buf *address)
{
	size_t start = address->len;
	char before = '\0';

	for (skip_gap(rest); rest->len; skip_gap(rest)) {
		size_t skipped = is_separator(rest->data[0]) ? 1 : before == '<' ? 0 : encoded_word_length(*rest);

		if (skipped) {
			before = rest->data[0];
			*rest = slice_skip(*rest, skipped);
			continue;
		}

		struct run run = copy_run(rest, address);

		/* The caller must get to see that memory ran out. */
		if (address->failed ||
		    is_address(run, before, slice_skip(buf_slice(address), start), rest->len ? rest->data[0] : '\0'))
			return true;
		address->len = start;
		before = '\0';
	}
	return false;
}
