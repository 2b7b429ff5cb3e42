#include "tools/loader/content/pieces.h"

#include "base/words.h"
#include "tools/loader/content/rule_items.h"

#define NAME_WORDS_MAX 10

bool separates_pieces(char c)
{
	return c == ',' || c == ';' || c == '|';
}

/* Passes blanks, separators and remarks in parentheses. False at the end or at a comment. */
static bool pass_gap(struct slice *rest, struct piece *piece)
{
	while (rest->len) {
		size_t gap = blank_length(*rest);
		char c = rest->data[0];

		if (separates_pieces(c)) {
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

		if (blank_length(rest) || separates_pieces(c) || (len && c == '<') ||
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

struct pieces pieces_of(struct slice text, unsigned roles)
{
	return (struct pieces){ text, has_char(text, '<'), role_is(roles, TRAIT_IP) };
}

struct pieces pieces_of_line(struct slice text, unsigned roles)
{
	struct slice inner = unquote(text = trim_blanks(text));

	if (!has_char(inner, text.len ? text.data[0] : '"') || slice_starts_with(inner, slice_of("\"\"")))
		text = inner;
	struct slice rest = text, word = take_word(&rest);
	bool is_numbering = consists_of(word, "0123456789-/:.)") &&
			    !has_char(slice_make(word.data, word.len - 1), '.') &&
			    !(has_char(word, ':') && is_like_network(word));

	return pieces_of(rest.len && (is_numbering || is_one_of(word, "* • –")) ? rest : text, roles);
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

bool pieces_next(struct pieces *pieces, struct piece *piece_r)
{
	if (!next_word(&pieces->rest, piece_r))
		return false;
	if (pieces->takes_networks && is_like_network(piece_r->text))
		join_network(&pieces->rest, piece_r);
	else if (pieces->has_brackets)
		join_name(&pieces->rest, piece_r);
	return true;
}
