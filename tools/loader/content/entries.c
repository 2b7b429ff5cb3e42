#include "tools/loader/content/entries.h"

#include "base/words.h"
#include "tools/input/xlsx/cells.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/content/vocabulary.h"

static const char in_note[] = "it is in the note after another entry; give it a line of its own";
static const char allowed_by_note[] = "its note says that it is allowed";
static const char ip_address[] = "it is an IP address or a number, and this list holds addresses and domains";
static const char part_of_ip[] = "it is only a part of an IP address; write a network as 192.0.2.0/24";

bool entries_take(struct slice *rest, unsigned roles, struct slice *entry_r)
{
	struct pieces pieces = pieces_of(*rest, roles);
	struct piece piece;

	if (!pieces_next(&pieces, &piece))
		return false;
	*entry_r = piece.excepted ? piece.raw : piece.text;
	*rest = pieces.rest;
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
	struct pieces pieces = pieces_of_line(text, roles);
	struct piece piece, last = { .text = slice_of("") };

	for (size_t i = 0; pieces_next(&pieces, &piece); i++, last = piece) {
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
static int report_note(struct pieces *pieces, enum shape first_shape, struct sink *sink)
{
	bool in_words = false, in_comment = false;
	struct piece piece;

	while (pieces_next(pieces, &piece)) {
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

static int emit_others(struct pieces *pieces, struct piece before, enum key_state state, struct sink *sink)
{
	for (struct piece piece; pieces_next(pieces, &piece);) {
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
	struct pieces pieces = pieces_of_line(text, sink->roles);
	struct piece piece;

	for (size_t i = 0; i < summary.count && pieces_next(&pieces, &piece) && piece.shape == SHAPE_NETWORK; i++) {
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
	struct pieces pieces = pieces_of_line(text, sink->roles);
	struct piece first, second;

	if (!pieces_next(&pieces, &first) || (consists_of(first.text, "!#$%&'*+-./=?@^_`{|}~") && !is_glob(first.text)))
		return sink_skip(sink, text, "it is not an address, a domain or a digest");
	struct pieces ahead = pieces;
	bool alone = !pieces_next(&ahead, &second);

	if (first.shape == SHAPE_NONE &&
	    ((is_glob(first.text) && (alone || has_char(first.text, '*'))) ||
	     (!alone && !second.after_separator && is_name(first.text, false, sink->roles))))
		first.shape = SHAPE_DOMAIN;
	if (first.shape == SHAPE_NONE && (is_ip_address(first.text) || is_like_network(first.text)))
		return sink_skip(sink, text, pieces.takes_networks ? part_of_ip : ip_address);
	bool blocks = !sink->allows && !sink->excepts && !first.excepted && state == KEY_LISTED;

	if (blocks && first.shape != SHAPE_NONE && remark_allows(pieces.rest))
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
	if (!alone && blocks && note_allows(second.text, pieces.rest))
		return sink_shield(sink, first.text, text, allowed_by_note);
	if (!alone && blocks && is_negative_weight(second.text))
		return sink_skip(sink, text, NEGATIVE_WEIGHT);
	if (first.shape == SHAPE_NETWORK)
		return emit_networks(text, state, sink);
	if (emit_piece(&first, state, sink) < 0)
		return -1;
	if (entries_summarise(text, sink->roles).has_note)
		return report_note(&pieces, first.shape, sink);
	return emit_others(&pieces, first, state, sink);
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
	while (rest.len && separates_pieces(rest.data[rest.len - 1]))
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
