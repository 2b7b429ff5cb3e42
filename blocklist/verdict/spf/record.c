#include "blocklist/verdict/spf/record.h"

#include "base/words.h"

#define ALPHANUMERICS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
/* Twice the longest name. It bounds the work that macros can make. */
#define DOMAIN_SPEC_MAX 512

static struct slice take_span(struct slice *rest, const char *set)
{
	struct slice span = slice_make(rest->data, 0);

	while (span.len < rest->len && ascii_is_among(rest->data[span.len], set))
		span.len++;
	*rest = slice_skip(*rest, span.len);
	return span;
}

/* A number that is too large for any use stays so. */
static unsigned number_of(struct slice digits)
{
	unsigned number = 0;

	for (size_t i = 0; i < digits.len; i++)
		number = (unsigned)smaller(10 * number + (unsigned)(digits.data[i] - '0'), 100000);
	return number;
}

bool piece_take(struct slice *rest, struct piece *piece_r)
{
	static const char *const escapes[][2] = { { "%%", "%" }, { "%_", " " }, { "%-", "%20" } };

	*piece_r = (struct piece){ before_first(*rest, '%') };
	*rest = slice_skip(*rest, piece_r->text.len);
	for (size_t i = 0; !piece_r->text.len && i < COUNT_OF(escapes); i++)
		if (take_prefix(rest, escapes[i][0]))
			piece_r->text = slice_of(escapes[i][1]);
	if (piece_r->text.len)
		return true;
	if (!take_prefix(rest, "%{") || !rest->len)
		return false;
	piece_r->letter = rest->data[0];
	*rest = slice_skip(*rest, 1);

	struct slice digits = take_span(rest, "0123456789");

	piece_r->parts = digits.len ? number_of(digits) : SIZE_MAX;
	piece_r->reversed = take_prefix(rest, "r");
	piece_r->delimiters = take_span(rest, ".-+,/_=");
	return ascii_is_letter(piece_r->letter) && piece_r->parts && take_prefix(rest, "}");
}

static bool parts_here(const struct piece *piece, char c)
{
	return piece->delimiters.len ? has_char(piece->delimiters, c) : c == '.';
}

/* A letter in upper case asks for a URL's escapes. */
static void append_part(const struct piece *piece, struct slice part, struct buf *out)
{
	for (size_t i = 0; i < part.len; i++) {
		if (parts_here(piece, part.data[i]))
			buf_append_char(out, '.');
		else if (piece->letter >= 'a' || ascii_is_among(part.data[i], ALPHANUMERICS "-._~"))
			buf_append_char(out, part.data[i]);
		else
			buf_printf(out, "%%%02X", (uint8_t)part.data[i]);
	}
}

void piece_expand(const struct piece *piece, struct slice value, struct buf *out)
{
	size_t kept = 0;

	for (size_t parts = piece->parts; kept < value.len; kept++)
		if (parts_here(piece, value.data[piece->reversed ? kept : value.len - 1 - kept]) && !--parts)
			break;
	if (!piece->reversed) {
		append_part(piece, slice_skip(value, value.len - kept), out);
		return;
	}
	for (size_t end = kept, start = kept;; start--) {
		if (start && !parts_here(piece, value.data[start - 1]))
			continue;
		append_part(piece, slice_make(value.data + start, end - start), out);
		if (!start)
			return;
		buf_append_char(out, '.');
		end = start - 1;
	}
}

/* `tail_r` is the text after the last macro. */
static bool has_sound_macros(struct slice text, const char *letters, struct slice *tail_r)
{
	for (struct piece piece; text.len;) {
		*tail_r = before_first(text, '%');
		if (!piece_take(&text, &piece) || (piece.letter && !ascii_is_among(ascii_lower(piece.letter), letters)))
			return false;
	}
	return true;
}

/* It ends in a macro, or in a dot and a label that could be a top-level domain. */
static bool is_domain_spec(struct slice text)
{
	struct slice tail = { 0 };

	if (!text.len || text.len > DOMAIN_SPEC_MAX || !has_sound_macros(text, "slodipvh", &tail))
		return false;
	if (!tail.len)
		return true;
	tail.len -= tail.data[tail.len - 1] == '.';

	struct slice label = after_last(tail, '.');

	return label.len < tail.len && consists_of(label, ALPHANUMERICS "-") && !is_number(label) &&
	       label.data[0] != '-' && label.data[label.len - 1] != '-';
}

/* Takes a prefix's length and the slashes before it off the end, if they are there. False if it is no such length. */
static bool take_length(struct slice *text, const char *slashes, unsigned most, unsigned *prefix_r)
{
	struct slice digits = after_last(*text, '/');
	size_t len = digits.len + strlen(slashes);

	*prefix_r = 128;
	if (!is_number(digits) || len > text->len ||
	    !slice_starts_with_word(slice_skip(*text, text->len - len), slashes))
		return true;
	text->len -= len;
	*prefix_r = 128 - most + number_of(digits);
	return *prefix_r <= 128 && (digits.len == 1 || digits.data[0] != '0');
}

static bool parse_arguments(struct slice text, struct term *term)
{
	enum term_kind kind = term->kind;

	if ((kind == TERM_IP6 && !take_length(&text, "/", 128, &term->prefix6)) ||
	    (kind >= TERM_A && !take_length(&text, "//", 128, &term->prefix6)) ||
	    ((kind >= TERM_A || kind == TERM_IP4) && !take_length(&text, "/", 32, &term->prefix4)))
		return false;
	if (!text.len)
		return kind == TERM_ALL || kind >= TERM_PTR;
	if (kind == TERM_ALL || !take_prefix(&text, ":"))
		return false;
	if (kind <= TERM_IP6)
		return has_char(text, ':') == (kind == TERM_IP6) && !has_char(text, '%') &&
		       network_of_client(text, &term->address);
	term->domain = text;
	return is_domain_spec(text);
}

bool term_parse(struct slice word, struct term *term_r)
{
	static const char *const names[] = { "all", "ip4", "ip6", "include",  "exists",
					     "ptr", "a",   "mx",  "redirect", "exp" };
	static const enum spf_result qualifiers[] = { SPF_PASS, SPF_FAIL, SPF_SOFTFAIL, SPF_NEUTRAL };
	static const char signs[] = "+-~?";
	struct slice sign = take_span(&word, signs), name = take_span(&word, ALPHANUMERICS "-_."), tail;

	if (sign.len > 1 || !name.len || !ascii_is_letter(name.data[0]))
		return false;
	*term_r = (struct term){ .qualifier = qualifiers[sign.len ? strchr(signs, sign.data[0]) - signs : 0] };
	while (term_r->kind < TERM_UNKNOWN && !slice_is_word(name, names[term_r->kind]))
		term_r->kind++;
	if (!take_prefix(&word, "="))
		return term_r->kind < TERM_REDIRECT && parse_arguments(word, term_r);
	term_r->kind = term_r->kind < TERM_REDIRECT ? TERM_UNKNOWN : term_r->kind;
	term_r->domain = word;
	return !sign.len &&
	       (term_r->kind == TERM_UNKNOWN ? has_sound_macros(word, "slodipvhcrt", &tail) : is_domain_spec(word));
}

bool record_is_sound(struct slice terms)
{
	size_t seen[TERM_UNKNOWN + 1] = { 0 };
	struct term term;

	for (size_t i = 0; i < terms.len; i++)
		if ((uint8_t)terms.data[i] < ' ' || (uint8_t)terms.data[i] > '~')
			return false;
	for (struct slice word; slice_next_word(&terms, " ", &word); seen[term.kind]++)
		if (!term_parse(word, &term))
			return false;
	return seen[TERM_REDIRECT] <= 1 && seen[TERM_EXP] <= 1;
}
