#include "tools/loader/content/entries.h"

#include "base/words.h"
#include "blocklist/mail/range.h"
#include "tools/input/xlsx/cells.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/content/vocabulary.h"

#define NAME_WORDS_MAX 10

static const char in_note[] = "it is in the note after another entry; give it a line of its own";
static const char allowed_by_note[] = "its note says that it is allowed";
static const char ip_address[] = "it is an IP address or a number, and this list holds addresses and domains";
static const char part_of_ip[] = "it is only a part of an IP address; write a network as 192.0.2.0/24";

struct piece {
	struct slice raw, text; /* with and without its quotes or brackets */
	enum shape shape;
	bool after_separator, after_semicolon;
	bool excepted; /* a ! stood before it */
	enum pair pair; /* what an IP address makes with the next */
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
	text.len -= text.len > 1 && text.data[text.len - 1] == ':' && text.data[text.len - 2] != ':';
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
	struct slice rest_of_word = piece_r->text;

	if (take_prefix(&rest_of_word, "!") &&
	    (may_be_entry(rest_of_word) || is_like_network(rest_of_word) || is_glob(rest_of_word)))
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
	bool has_brackets, takes_networks;
};

/* Without quotes around the whole, and without a bullet, a row number or a date in front. */
static struct scan scan_start(struct slice text, unsigned roles)
{
	struct slice inner = unquote(text = trim_blanks(text));

	if (!has_char(inner, text.len ? text.data[0] : '"') || slice_starts_with(inner, slice_of("\"\"")))
		text = inner;
	struct slice rest = text, word = take_word(&rest);
	bool is_numbering = consists_of(word, "0123456789-/:.)") &&
			    !has_char(slice_make(word.data, word.len - 1), '.') &&
			    !(has_char(word, ':') && is_like_network(word));

	if (rest.len && (is_numbering || is_one_of(word, "* • –")))
		text = rest;
	return (struct scan){ text, has_char(text, '<'), role_is(roles, TRAIT_IP) };
}

/* If the words after an IP address are its range's end, its mask or its prefix, makes them part of it. */
static void join_network(struct slice *rest, struct piece *first)
{
	static const char *const links[] = { "/", "-", "–", "to ", "mask ", "netmask " };
	struct slice ahead = trim_blanks(*rest);
	bool has_link = first->text.data[first->text.len - 1] == '-';
	struct piece next;

	first->shape = SHAPE_NETWORK;
	for (size_t i = 0; i < COUNT_OF(links) && !has_link; i++)
		has_link = take_prefix(&ahead, links[i]);
	if (has_char(first->text, '/') || !next_word(&ahead, &next) || next.excepted)
		return;
	bool joins = is_netmask(next.text) ||
		     (has_link && (is_like_network(next.text) || (is_number(next.text) && !ahead.len)));

	first->pair = joins ? PAIR_OF_OTHERS : pair_of(first->text, next.text);
	if (joins || first->pair == PAIR_OF_ENDS) {
		first->text.len = next.text.data + next.text.len - first->text.data;
		*rest = ahead;
	}
}

static bool next_piece(struct scan *scan, struct piece *piece_r)
{
	if (!next_word(&scan->rest, piece_r))
		return false;
	if (scan->takes_networks && is_like_network(piece_r->text))
		join_network(&scan->rest, piece_r);
	else if (scan->has_brackets)
		join_name(&scan->rest, piece_r);
	return true;
}

bool entries_take(struct slice *rest, unsigned roles, struct slice *entry_r)
{
	struct scan scan = { *rest, has_char(*rest, '<'), role_is(roles, TRAIT_IP) };
	struct piece piece;

	if (!next_piece(&scan, &piece))
		return false;
	*entry_r = piece.excepted ? piece.raw : piece.text;
	*rest = scan.rest;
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

struct entries_summary entries_summarise(struct slice text, unsigned roles)
{
	struct entries_summary summary = { .first = slice_of("") };
	struct scan scan = scan_start(text, roles);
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
		summary.networks += !summary.has_note && piece.shape == SHAPE_NETWORK;
		summary.note_has_address |= summary.has_note && has_char(piece.text, '@');
	}
	return summary;
}

enum shape entries_shape(struct slice text, unsigned roles)
{
	struct entries_summary summary = entries_summarise(text, roles);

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

/*
 * Two addresses that are the ends of a network are that network, and any others are two hosts. A file that has both
 * sorts, or pairs that look like ranges, may be a list of ranges or of hosts.
 */
static int check_pair(enum pair pair, size_t count, struct slice line, struct sink *sink)
{
	const unsigned ends = 1U << PAIR_OF_ENDS;
	bool is_alone = count == (pair == PAIR_OF_ENDS ? 1U : 2U);
	bool is_range = pair == PAIR_SPANS || (pair == PAIR_RISES && is_alone && (sink->pairs & 1U << pair));

	if (sink->pairs_are_settled || pair == PAIR_OF_OTHERS || pair == PAIR_IS_WHOLE)
		return 0;
	sink->pairs |= is_alone ? 1U << pair : 1U << PAIR_OF_HOSTS | (1U << pair & ends);
	if (!is_range && (sink->pairs == ends || !(sink->pairs & ends)))
		return 0;
	return error_set(sink->err,
			 "in \"%.*s\", two addresses may be the ends of a range or two hosts; for ranges give "
			 "--column 1..2, and for hosts --format plain",
			 (int)smaller(line.len, 120), line.data);
}

/* Several may stand in a line, and a note may follow them. A note can start with a semicolon and an address. */
static int emit_networks(struct slice text, enum key_state state, struct sink *sink)
{
	struct entries_summary summary = entries_summarise(text, sink->roles);
	struct scan scan = scan_start(text, sink->roles);
	struct piece piece;

	for (size_t i = 0; i < summary.count && next_piece(&scan, &piece) && piece.shape == SHAPE_NETWORK; i++) {
		if (i && piece.after_semicolon && summary.has_note)
			break;
		if (check_pair(piece.pair, summary.networks, text, sink) < 0 || emit_piece(&piece, state, sink) < 0)
			return -1;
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

/* A HELO name can be one label or an IP address, and a login any word. */
static bool is_name(struct slice word, bool is_alone, unsigned roles)
{
	if (!takes_any_word(roles) || is_filler(word) || has_char(word, ',') || has_char(word, ';'))
		return false;
	return role_is(roles, TRAIT_ACCOUNT) ||
	       (is_label(word) ? is_alone : is_ip_address(word) && !has_char(word, '-'));
}

static int emit_pieces(struct slice text, enum key_state state, struct sink *sink)
{
	struct scan scan = scan_start(text, sink->roles);
	struct piece first, second;

	if (!next_piece(&scan, &first) || (consists_of(first.text, "!#$%&'*+-./=?@^_`{|}~") && !is_glob(first.text)))
		return sink_skip(sink, text, "it is not an address, a domain or a digest");
	struct scan ahead = scan;
	bool alone = !next_piece(&ahead, &second);

	if (first.shape == SHAPE_NONE &&
	    ((is_glob(first.text) && (alone || has_char(first.text, '*'))) ||
	     (!alone && !second.after_separator && is_name(first.text, false, sink->roles))))
		first.shape = SHAPE_DOMAIN;
	if (first.shape == SHAPE_NONE && (is_ip_address(first.text) || is_like_network(first.text)))
		return sink_skip(sink, text, scan.takes_networks ? part_of_ip : ip_address);
	bool blocks = !sink->allows && !sink->excepts && !first.excepted && state == KEY_LISTED;

	if (blocks && first.shape != SHAPE_NONE && remark_allows(scan.rest))
		return sink_shield(sink, first.text, text, allowed_by_note);
	if (alone && first.pair != PAIR_OF_ENDS && (first.shape != SHAPE_NONE || may_be_entry(first.text)) &&
	    !has_char(first.text, '<'))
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
	if (first.shape == SHAPE_NETWORK)
		return emit_networks(text, state, sink);
	if (emit_piece(&first, state, sink) < 0)
		return -1;
	if (entries_summarise(text, sink->roles).has_note)
		return report_note(&scan, first.shape, sink);
	return emit_others(&scan, first, state, sink);
}

bool is_lone_entry(struct slice text, unsigned roles)
{
	size_t dots = 0, len = 0;

	for (; len < text.len && text.data[len] >= '.' && text.data[len] <= '9'; len++)
		dots += text.data[len] == '.';
	return len == text.len && dots == 3 ? role_is(roles, TRAIT_IP) && ascii_is_digit(text.data[0])
					    : is_bare_entry(text);
}

int entries_emit(struct slice text, enum key_state state, struct sink *sink)
{
	if (is_lone_entry(text, sink->roles))
		return sink_entry(sink, text, state);
	if (slice_is_word(text, UNSAVED_FORMULA))
		return sink_skip(sink, text,
				 "it is a formula with no saved value; open the workbook and save it again");
	if (!takes_any_word(sink->roles) && !has_char(text, '/') && !has_char(text, '<') && !has_char(text, '*'))
		return emit_pieces(text, state, sink);
	struct slice rest = trim_blanks(text);

	/* An item of a list in YAML, or a row that a spreadsheet has padded. */
	take_prefix(&rest, "- ");
	while (rest.len && is_separator(rest.data[rest.len - 1]))
		rest.len--;
	bool excepts = take_prefix(&rest, "!");

	rest = unquote(trim_blanks(rest));
	struct slice word = unquote(take_key_word(&rest));
	bool is_alone = !rest.len || starts_comment(rest);

	/* A * that something follows is a bullet. */
	if (is_regex(word) || slice_is_word(word, "<>") ||
	    (is_alone && (slice_is_word(word, "*") || is_name(word, true, sink->roles))))
		return sink_entry(sink, word, excepts ? KEY_EXCEPTED : state);
	return emit_pieces(text, state, sink);
}
