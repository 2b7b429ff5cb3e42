#include "tools/loader/content/entries.h"

#include "base/words.h"
#include "blocklist/mail/entry.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/content/vocabulary.h"

#define NAME_WORDS_MAX 10

static const char in_note[] = "it is in the note after another entry; give it a line of its own";
static const char allowed_by_note[] = "its note says that it is allowed";

struct piece {
	struct slice raw, text; /* with and without its quotes or brackets */
	enum shape shape;
	bool after_separator, after_semicolon;
	bool excepted; /* a ! stood before it */
};

static bool is_separator(char c)
{
	return c == ',' || c == ';' || c == '|';
}

/* Passes blanks, separators and remarks in parentheses. False at the end or at a comment. */
static bool pass_gap(struct slice *rest, struct piece *piece)
{
	while (rest->len) {
		size_t gap = blank_length(*rest);
		char c = rest->data[0];

		if (is_separator(c)) {
			piece->after_separator = true;
			piece->after_semicolon |= c == ';';
			gap = 1;
		} else if (c == '(') {
			gap = enclosed_length(*rest, ')');
		}
		if (!gap)
			return !starts_comment(*rest);
		*rest = slice_skip(*rest, gap);
	}
	return false;
}

/* A # may stand in a local part, so it starts a comment only where no @ is still to come. */
static bool hash_starts_comment(struct slice word, size_t at)
{
	for (size_t i = at + 1; i < word.len && i < at + ENTRY_MAX && !blank_length(slice_skip(word, i)); i++)
		if (word.data[i] == '@')
			return has_char(slice_make(word.data, at), '@');
	return true;
}

static size_t word_length(struct slice text)
{
	size_t len = 0;

	if (text.data[0] == '<' && (len = enclosed_length(text, '>')) > 1)
		return len;
	while (len < text.len) {
		struct slice rest = slice_skip(text, len);
		char c = rest.data[0];

		if (blank_length(rest) || is_separator(c) || (len && c == '<') ||
		    (c == '#' && len && len <= ENTRY_MAX && hash_starts_comment(text, len)))
			break;
		len += c == '"' ? enclosed_length(rest, '"') : 1;
	}
	return len;
}

static bool is_bracketed(const struct piece *piece)
{
	return piece->raw.len > 2 && piece->raw.data[0] == '<' && piece->raw.data[piece->raw.len - 1] == '>';
}

static struct slice bare_text(const struct piece *piece)
{
	struct slice text = piece->raw;

	if (is_bracketed(piece))
		return trim_blanks(slice_make(text.data + 1, text.len - 2));
	text.len -= text.len > 1 && text.data[text.len - 1] == ':';
	text = unquote(text);
	/* Exports for spreadsheets put an apostrophe before what would be taken for a formula. */
	return slice_skip(text, text.len > 1 && text.data[0] == '\'' && has_char(slice_of("@+-="), text.data[1]));
}

static bool next_word(struct slice *rest, struct piece *piece_r)
{
	*piece_r = (struct piece){ 0 };
	if (!pass_gap(rest, piece_r))
		return false;
	piece_r->raw = slice_make(rest->data, word_length(*rest));
	*rest = slice_skip(*rest, piece_r->raw.len);
	piece_r->text = bare_text(piece_r);
	if (piece_r->text.len > 1 && piece_r->text.data[0] == '!' && may_be_entry(slice_skip(piece_r->text, 1)))
		piece_r->excepted = take_prefix(&piece_r->text, "!");
	piece_r->shape = shape_of(piece_r->text);
	return true;
}

static bool is_unquoted_entry(const struct piece *piece)
{
	return piece->shape != SHAPE_NONE && piece->text.data == piece->raw.data;
}

/* "Reported by Ann <ann@...>" and "Contact: <abuse@...>" are not a name and its address. */
static bool cannot_be_in_name(const struct piece *word)
{
	return is_one_of(word->text, "by contact") ||
	       (word->raw.data[word->raw.len - 1] == ':' && !slice_is_word(word->text, "from"));
}

/* A name may look like an entry, as in `PayPal.com <phish@...>`. Where it may as well be one, neither is taken. */
static void adopt_address(struct piece *name, size_t name_words, const struct piece *address)
{
	bool doubtful = is_unquoted_entry(name) &&
			(name->shape == SHAPE_ADDRESS
				 ? !same_name(name->text, address->text)
				 : name_words > 1 && name->text.data[0] == ascii_lower(name->text.data[0]));

	name->raw.len = address->raw.data + address->raw.len - name->raw.data;
	name->text = doubtful ? name->raw : address->text;
	name->shape = doubtful ? SHAPE_NONE : SHAPE_ADDRESS;
}

/* If the word starts a display name, makes it the whole of `Name <address>`. */
static void join_name(struct slice *rest, struct piece *first)
{
	struct slice ahead = *rest;
	struct piece word;

	if (is_bracketed(first) || cannot_be_in_name(first))
		return;
	for (size_t count = 1; count <= NAME_WORDS_MAX && next_word(&ahead, &word); count++) {
		if (word.after_semicolon || (word.after_separator && first->shape != SHAPE_NONE))
			return;
		if (is_bracketed(&word) && word.shape == SHAPE_ADDRESS) {
			adopt_address(first, count, &word);
			*rest = ahead;
			return;
		}
		if (first->shape == SHAPE_ADDRESS || word.shape == SHAPE_ADDRESS || cannot_be_in_name(&word))
			return;
	}
}

struct scan {
	struct slice rest;
	bool has_brackets;
};

/* Without quotes around the whole, and without a bullet, a row number or a date in front. */
static struct scan scan_start(struct slice text)
{
	struct slice inner = unquote(text = trim_blanks(text));

	if (!has_char(inner, text.len ? text.data[0] : '"') || slice_starts_with(inner, slice_of("\"\"")))
		text = inner;
	struct slice rest = text, word = take_word(&rest);
	bool is_numbering = consists_of(word, "0123456789-/:.)") && !has_char(slice_make(word.data, word.len - 1), '.');

	if (rest.len && (is_numbering || is_one_of(word, "* • –")))
		text = rest;
	return (struct scan){ text, has_char(text, '<') };
}

static bool next_piece(struct scan *scan, struct piece *piece_r)
{
	if (!next_word(&scan->rest, piece_r))
		return false;
	if (scan->has_brackets)
		join_name(&scan->rest, piece_r);
	return true;
}

/* `ann@ spam.example` is one address with a slip in it, and must not become two wide entries. */
static bool is_broken_address(const struct piece *piece, const struct piece *next)
{
	struct slice domain = after_last(piece->text, '@');

	if (piece->shape != SHAPE_ADDRESS || next->after_semicolon || next->shape == SHAPE_ADDRESS)
		return false;

	if (!domain.len || slice_is_word(domain, "*"))
		return next->shape == SHAPE_DOMAIN && !next->after_separator;
	return !has_char(slice_make(domain.data, domain.len - 1), '.');
}

struct entries_summary entries_summarise(struct slice text)
{
	struct entries_summary summary = { .first = slice_of("") };
	struct scan scan = scan_start(text);
	struct piece piece, last = { .text = slice_of("") };

	for (size_t i = 0; next_piece(&scan, &piece); i++, last = piece) {
		if (i == 0) {
			summary.first = piece.text;
			summary.shape = piece.shape;
		}
		if (is_broken_address(&last, &piece) && !summary.has_note) {
			summary.has_note = true;
			summary.count--;
		}
		summary.has_note |= piece.shape == SHAPE_NONE;
		summary.count += !summary.has_note;
		summary.note_has_address |= summary.has_note && has_char(piece.text, '@');
	}
	return summary;
}

enum shape entries_shape(struct slice text)
{
	struct entries_summary summary = entries_summarise(text);

	return summary.has_note ? SHAPE_NONE : summary.shape;
}

/* Reports what may have been meant as further entries: those right after the first, and addresses in the note. */
static int report_note(struct scan *scan, enum shape first_shape, struct sink *sink)
{
	bool in_words = false, in_comment = false;
	struct piece piece;

	while (next_piece(scan, &piece)) {
		in_words |= piece.shape == SHAPE_NONE;
		in_comment |= piece.after_semicolon;
		if (in_words && in_comment)
			break;
		if ((piece.shape == SHAPE_ADDRESS || (!in_words && piece.shape == first_shape)) &&
		    sink_skip(sink, piece.text, in_note) < 0)
			return -1;
	}
	return 0;
}

/* In `ann@example.com mail.example` and `ann@example.com,example.com` the domain only describes the address. */
static bool describes_address(const struct piece *piece, const struct piece *before)
{
	if (before->shape != SHAPE_ADDRESS || piece->shape != SHAPE_DOMAIN || piece->after_semicolon)
		return false;

	return !piece->after_separator || same_name(piece->text, after_last(before->text, '@'));
}

static int emit_piece(const struct piece *piece, enum key_state state, struct sink *sink)
{
	return sink_entry(sink, piece->text, piece->excepted ? KEY_EXCEPTED : state);
}

static int emit_others(struct scan *scan, struct piece before, enum key_state state, struct sink *sink)
{
	for (struct piece piece; next_piece(scan, &piece);) {
		bool is_note = describes_address(&piece, &before);

		if ((is_note ? sink_skip(sink, piece.text, in_note) : emit_piece(&piece, state, sink)) < 0)
			return -1;
		if (!is_note)
			before = piece;
	}
	return 0;
}

/* "whitelist", "allow since May" and "not blocked" do, but "safe mode scam" does not. */
static bool note_allows(struct slice first_word, struct slice note)
{
	return slice_equal(first_word, slice_of("OK")) || list_named(before_first(note, '#')) == LIST_ALLOWS ||
	       (list_named(first_word) == LIST_ALLOWS && !is_one_of(first_word, "safe trusted"));
}

/* "(whitelisted)" */
static bool remark_allows(struct slice rest)
{
	rest = trim_blanks(rest);
	return take_prefix(&rest, "(") && list_named(before_first(rest, ')')) == LIST_ALLOWS;
}

static int emit_pieces(struct slice text, enum key_state state, struct sink *sink)
{
	struct scan scan = scan_start(text);
	struct piece first, second;

	if (!next_piece(&scan, &first) || consists_of(first.text, "!#$%&'*+-./=?@^_`{|}~"))
		return sink_skip(sink, text, "it is not an address, a domain or a digest");
	struct scan ahead = scan;
	bool alone = !next_piece(&ahead, &second);

	if (first.shape == SHAPE_NONE && is_ip_address(first.text))
		return sink_skip(sink, text, "it is an IP address or a number, and lists hold addresses and domains");
	if (first.text.len && first.text.data[0] == '/')
		return sink_skip(sink, text, "it is a regular expression");
	bool blocks = !sink->allows && !sink->excepts && !first.excepted && state == KEY_LISTED;

	if (blocks && first.shape != SHAPE_NONE && remark_allows(scan.rest))
		return sink_shield(sink, first.text, text, allowed_by_note);
	if (alone && (first.shape != SHAPE_NONE || may_be_entry(first.text)) && !has_char(first.text, '<'))
		return emit_piece(&first, state, sink);
	if (first.shape == SHAPE_NONE && has_char(text, '@'))
		return sink_skip(sink, text, "other words stand before the address; write Name <address>");
	if (first.shape == SHAPE_NONE && (alone || !may_be_entry(first.text)))
		return sink_skip(sink, text, "it is not an address, a domain or a digest");
	if (!alone && is_broken_address(&first, &second))
		return sink_skip(sink, text, "the address has a gap in it");
	if (!alone && blocks && note_allows(second.text, scan.rest))
		return sink_shield(sink, first.text, text, allowed_by_note);
	if (!alone && blocks && is_negative_weight(second.text))
		return sink_skip(sink, text, NEGATIVE_WEIGHT);
	if (emit_piece(&first, state, sink) < 0)
		return -1;
	if (entries_summarise(text).has_note)
		return report_note(&scan, first.shape, sink);
	return emit_others(&scan, first, state, sink);
}

int entries_emit(struct slice text, enum key_state state, struct sink *sink)
{
	int taken = sink->other_kinds ? other_entries_emit(text, state, sink) : 0;

	if (taken)
		return taken < 0 ? -1 : 0;
	return is_bare_entry(text) ? sink_entry(sink, text, state) : emit_pieces(text, state, sink);
}
