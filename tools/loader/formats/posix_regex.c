#include "tools/loader/formats/posix_regex.h"

/* PCRE2 refuses deeper groups. */
#define DEPTH_MAX 256
/* regcomp() makes a copy of an atom for each time that it can be repeated, and two for a +. */
#define ATOMS_MAX 10000
/* Its time grows much faster still with repeats that lie inside repeats. */
#define NESTING_MAX 5

/* A point in the expression. */
struct place {
	size_t output;
	uint64_t atoms; /* before it, with their copies */
};

struct converter {
	struct slice rest;
	bool extended, caseless;
	struct buf *out;
	uint64_t atoms;
	struct place atom; /* where the last thing that can be repeated starts */
	bool has_atom, is_repeated;
	struct place groups[DEPTH_MAX];
	size_t depth;
	size_t nesting, deepest[DEPTH_MAX + 1]; /* of repeats: in that atom, and in each open group */
};

static bool take(struct converter *converter, const char *text)
{
	if (!slice_starts_with(converter->rest, slice_of(text)))
		return false;
	converter->rest = slice_skip(converter->rest, strlen(text));
	return true;
}

static char take_char(struct converter *converter)
{
	char c = converter->rest.data[0];

	converter->rest = slice_skip(converter->rest, 1);
	return c;
}

static void put_literal(struct buf *out, char c)
{
	if (ascii_is_among(c, "\\^$.[]|()?*+{}"))
		buf_append_char(out, '\\');
	buf_append_char(out, c);
}

static struct place here(const struct converter *converter)
{
	return (struct place){ converter->out->len, converter->atoms };
}

static void begin_atom(struct converter *converter, struct place place)
{
	converter->atoms++;
	converter->atom = place;
	converter->has_atom = true;
	converter->is_repeated = false;
	converter->nesting = 0;
}

static void set_nesting(struct converter *converter, size_t nesting)
{
	converter->nesting = nesting;
	converter->deepest[converter->depth] = larger(converter->deepest[converter->depth], nesting);
}

static void put_boundary(struct converter *converter, const char *text)
{
	buf_append_string(converter->out, text);
	converter->has_atom = false;
	converter->atoms++;
}

/* A backslash is an ordinary character between brackets. */
static void convert_set(struct converter *converter)
{
	struct buf *out = converter->out;

	buf_append_string(out, take(converter, "^") ? "[^" : "[");
	if (take(converter, "]"))
		buf_append_string(out, "\\]");
	while (converter->rest.len && !take(converter, "]")) {
		if (take(converter, "[:")) {
			buf_append_string(out, "[:");
			while (converter->rest.len && !take(converter, ":]"))
				buf_append_char(out, take_char(converter));
			buf_append_string(out, ":]");
		} else if (converter->rest.len > 2 && (take(converter, "[.") || take(converter, "[="))) {
			char c = take_char(converter);

			if (c == '-')
				buf_append_char(out, '\\');
			put_literal(out, c);
			if (!take(converter, ".]"))
				take(converter, "=]");
		} else {
			put_literal(out, take_char(converter));
		}
	}
	buf_append_char(out, ']');
}

/* Returns the greater of its numbers. */
static uint64_t convert_bounds(struct converter *converter)
{
	uint64_t number = 0, most = 0;

	if (take(converter, ","))
		buf_append_string(converter->out, "0,");
	while (converter->rest.len && !take(converter, converter->extended ? "}" : "\\}")) {
		char c = take_char(converter);

		number = ascii_is_digit(c) ? smaller(10 * number + (uint64_t)(c - '0'), ATOMS_MAX) : 0;
		most = larger(most, number);
		buf_append_char(converter->out, c);
	}
	buf_append_char(converter->out, '}');
	return most;
}

/* `a+?` is `(a+)?` in POSIX, but a lazy `a+` in PCRE2. */
static void convert_repeat(struct converter *converter, char c)
{
	struct buf *out = converter->out;
	struct place atom = converter->atom;

	if (converter->is_repeated && buf_reserve(out, 4)) {
		memmove(out->data + atom.output + 3, out->data + atom.output, out->len - atom.output);
		memcpy(out->data + atom.output, "(?:", 3);
		out->len += 3;
		buf_append_char(out, ')');
	}
	converter->is_repeated = true;
	set_nesting(converter, converter->nesting + 1);
	buf_append_char(out, c);
	converter->atoms += (converter->atoms - atom.atoms) * (c == '{' ? convert_bounds(converter) : c == '+');
}

/* False if the character is no operator where it stands. */
static bool convert_operator(struct converter *converter, char c)
{
	if (ascii_is_among(c, "*+?{") && converter->has_atom) {
		convert_repeat(converter, c);
	} else if (c == '(') {
		converter->groups[converter->depth++] = here(converter);
		converter->deepest[converter->depth] = 0;
		put_boundary(converter, "(");
	} else if (c == ')' && converter->depth) {
		buf_append_char(converter->out, ')');
		begin_atom(converter, converter->groups[--converter->depth]);
		set_nesting(converter, converter->deepest[converter->depth + 1]);
	} else if (c == '|') {
		put_boundary(converter, "|");
	} else {
		return false;
	}
	return true;
}

static void convert_escape(struct converter *converter, char c)
{
	static const char signs[] = "bB<>`'";
	static const char *const boundaries[] = { "\\b", "\\B", "\\b(?=\\w)", "\\b(?<=\\w)", "\\A", "\\z" };

	if (!converter->extended && c != '*' && convert_operator(converter, c))
		return;
	if (ascii_is_among(c, signs)) {
		put_boundary(converter, boundaries[strchr(signs, c) - signs]);
		return;
	}
	begin_atom(converter, here(converter));
	if (ascii_is_among(c, "wWsS"))
		buf_printf(converter->out, "\\%c", c);
	else if (ascii_is_among(c, "123456789"))
		buf_printf(converter->out, "\\g{%c}", c);
	/* To ignore case, the library puts the subject in upper case, but not an escaped letter. So \d never matches.
	 */
	else if (converter->caseless && c >= 'a' && c <= 'z')
		buf_append_string(converter->out, "[^\\s\\S]");
	else
		put_literal(converter->out, c);
}

static bool is_anchor(const struct converter *converter, char c)
{
	struct slice rest = converter->rest;

	if (c == '^')
		return converter->extended || !converter->has_atom;
	return c == '$' && (converter->extended || !rest.len || slice_starts_with(rest, slice_of("\\)")) ||
			    slice_starts_with(rest, slice_of("\\|")));
}

static bool fits(const struct converter *converter)
{
	return converter->atoms <= ATOMS_MAX && converter->depth < DEPTH_MAX && converter->nesting <= NESTING_MAX;
}

bool posix_regex_convert(struct slice expression, bool extended, bool caseless, struct buf *out)
{
	struct converter converter = { expression, extended, caseless, out };

	while (converter.rest.len && fits(&converter)) {
		char c = take_char(&converter);

		if (c == '\\' && converter.rest.len) {
			convert_escape(&converter, take_char(&converter));
		} else if (is_anchor(&converter, c)) {
			put_boundary(&converter, c == '^' ? "^" : "$");
		} else if (!(extended || c == '*') || !convert_operator(&converter, c)) {
			begin_atom(&converter, here(&converter));
			if (c == '[')
				convert_set(&converter);
			else if (c == '.')
				buf_append_char(out, c);
			else
				put_literal(out, c);
		}
	}
	return fits(&converter);
}
