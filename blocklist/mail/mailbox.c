#include "blocklist/mail/mailbox.h"

#include "blocklist/mail/syntax.h"

struct parser {
	struct slice rest;
	const char *last_at; /* in the whole text, or NULL */
	char *out;
	size_t len, at;
	struct mailbox found;
	bool gap, wildcard, closed;
	ptrdiff_t brackets;
};

static void note_flaw(struct parser *parser, enum mailbox_flaw flaw)
{
	if (parser->found.flaw == MAILBOX_SOUND || flaw == MAILBOX_SEVERAL)
		parser->found.flaw = flaw;
}

/* What came so far was a name or a route. */
static void start_again(struct parser *parser)
{
	parser->len = 0;
	parser->found.has_at = parser->found.wildcard = parser->wildcard = parser->gap = false;
}

static bool joins_words(char c)
{
	return c == '.' || c == '@';
}

static void put(struct parser *parser, char c)
{
	if (parser->closed)
		note_flaw(parser, MAILBOX_SPACES);
	if (parser->gap && parser->len) {
		bool between_words = !joins_words(c) && !joins_words(parser->out[parser->len - 1]);

		/* Outside brackets, "lottery@ REJECT" is two words. */
		if (between_words || parser->brackets <= 0)
			note_flaw(parser, MAILBOX_SPACES);
		if (between_words)
			parser->out[parser->len++] = ' ';
	}
	parser->gap = false;
	parser->out[parser->len++] = c;
}

static void put_at(struct parser *parser)
{
	if (parser->found.has_at && parser->out[0] != '@')
		note_flaw(parser, MAILBOX_SEVERAL);
	put(parser, '@');
	parser->at = parser->len - 1;
	parser->found.has_at = true;
	parser->found.wildcard = parser->wildcard;
}

static void put_quoted(struct parser *parser, size_t len)
{
	for (size_t i = 1; i + 1 < len; i++) {
		i += parser->rest.data[i] == '\\';
		put(parser, parser->rest.data[i]);
	}
}

/* Whether the address has been read, so that what follows must not replace it. */
static bool is_complete(const struct parser *parser)
{
	return parser->found.has_at && parser->last_at < parser->rest.data;
}

static void open_bracket(struct parser *parser)
{
	parser->brackets++;
	if (is_complete(parser)) {
		note_flaw(parser, MAILBOX_PUNCTUATION);
		parser->gap = true;
		return;
	}
	/* A name may hold anything but a list of other addresses. */
	if (parser->found.has_at && (parser->closed || parser->found.flaw != MAILBOX_SOUND))
		note_flaw(parser, MAILBOX_SEVERAL);
	if (parser->found.flaw != MAILBOX_SEVERAL)
		parser->found.flaw = MAILBOX_SOUND;
	parser->found.bracketed = true;
	parser->closed = false;
	start_again(parser);
}

static void take_colon(struct parser *parser)
{
	struct slice before = slice_make(parser->out, parser->len);
	bool route = slice_starts_with(before, slice_of("@"));

	if (!parser->last_at || parser->last_at < parser->rest.data) {
		note_flaw(parser, MAILBOX_PUNCTUATION);
		put(parser, ':');
		return;
	}
	if (route && parser->found.flaw == MAILBOX_PUNCTUATION)
		parser->found.flaw = MAILBOX_SOUND;
	else if (!route && !slice_is_word(before, "mailto"))
		note_flaw(parser, MAILBOX_PUNCTUATION);
	start_again(parser);
}

static size_t take_stray(struct parser *parser)
{
	note_flaw(parser, MAILBOX_UNBALANCED);
	parser->gap = true;
	return 1;
}

/* Only the first of a run can follow a gap or a bracket. */
static size_t take_run(struct parser *parser)
{
	struct slice rest = parser->rest;
	size_t len = 1;

	while (len < rest.len && syntax_is_plain(rest.data[len]))
		len++;
	put(parser, rest.data[0]);
	memcpy(parser->out + parser->len, rest.data + 1, len - 1);
	parser->len += len - 1;
	return len;
}

/* Returns how many bytes it took. */
static size_t take(struct parser *parser)
{
	char c = parser->rest.data[0];
	size_t len = 1;

	switch (c) {
	case '"':
		len = syntax_quoted_length(parser->rest);
		put_quoted(parser, len);
		return len ? len : take_stray(parser);
	case '(':
		len = syntax_comment_length(parser->rest);
		return len ? len : take_stray(parser);
	case ')':
		return take_stray(parser);
	case '\\':
		note_flaw(parser, MAILBOX_PUNCTUATION);
		if (parser->rest.len > 1)
			put(parser, parser->rest.data[len++]);
		return len;
	case '<':
		open_bracket(parser);
		return 1;
	case '>':
		parser->brackets--;
		parser->closed = parser->gap = true;
		return 1;
	case ':':
		take_colon(parser);
		return 1;
	case '@':
		put_at(parser);
		return 1;
	case ',':
	case ';':
	case '[':
	case ']':
		note_flaw(parser, MAILBOX_PUNCTUATION);
		break;
	default:
		parser->wildcard |= c == '*' || c == '?';
	}
	if (!ascii_is_space(c))
		return take_run(parser);
	parser->gap = true;
	return 1;
}

static const char *find_last(struct slice text, char c)
{
	return text.len ? memrchr(text.data, c, text.len) : NULL;
}

static void split(struct mailbox *mailbox, struct slice text, size_t at)
{
	mailbox->local = slice_make(text.data, at);
	mailbox->domain = slice_skip(text, at + 1);
	mailbox->has_at = true;
}

struct mailbox mailbox_parse(struct slice text, char *scratch)
{
	struct parser parser = { .rest = text, .last_at = find_last(text, '@'), .out = scratch };

	while (parser.rest.len)
		parser.rest = slice_skip(parser.rest, take(&parser));
	if (parser.brackets)
		note_flaw(&parser, MAILBOX_UNBALANCED);
	parser.found.local = slice_make(scratch, parser.len);
	parser.found.domain = slice_of("");
	if (parser.found.has_at)
		split(&parser.found, parser.found.local, parser.at);
	if (parser.found.has_at && parser.at && scratch[0] == '@')
		note_flaw(&parser, MAILBOX_SEVERAL);
	return parser.found;
}

/* Both MTAs read "a@b" in quotes, b!a and a%b as a@b. */
static void find_domain(struct mailbox *mailbox)
{
	struct slice all = mailbox->local;
	const char *at = find_last(all, '@');
	const char *percent = find_last(all, '%');
	size_t bang = before_first(all, '!').len;

	if (at) {
		split(mailbox, all, (size_t)(at - all.data));
	} else if (bang < all.len) {
		mailbox->domain = slice_make(all.data, bang);
		mailbox->local = slice_skip(all, bang + 1);
	} else if (percent) {
		split(mailbox, all, (size_t)(percent - all.data));
	}
}

static bool ends_domain(char c)
{
	return c == ' ' || c == ',' || c == ';' || c == ':';
}

struct mailbox mailbox_parse_sender(struct slice text, char *scratch)
{
	struct mailbox mailbox = mailbox_parse(text, scratch);
	size_t len = 0;

	if (!mailbox.has_at)
		find_domain(&mailbox);
	while (len < mailbox.domain.len && !ends_domain(mailbox.domain.data[len]))
		len++;
	while (len && mailbox.domain.data[len - 1] == '.')
		len--;
	mailbox.domain.len = len;
	return mailbox;
}
