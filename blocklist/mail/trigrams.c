#include "blocklist/mail/trigrams.h"

#include "base/words.h"
#include "blocklist/mail/syntax.h"

#define DEPTH_MAX 20

/* The length of an escape, or 0 if it is one that is not understood here. */
static size_t escape_length(struct slice text)
{
	if (text.len < 2)
		return 0;
	if (text.data[1] == 'x')
		return text.len >= 4 && consists_of(slice_make(text.data + 2, 2), "0123456789abcdefABCDEF") ? 4 : 0;
	if (ascii_is_letter(text.data[1]) || ascii_is_digit(text.data[1]))
		return ascii_is_among(text.data[1], "dDwWsShHvVbBAzZtnr") ? 2 : 0;
	return 2;
}

static size_t class_length(struct slice text)
{
	size_t at = 1 + (text.len > 1 && text.data[1] == '^');

	for (size_t first = at; at < text.len;) {
		struct slice rest = slice_skip(text, at);
		size_t len = 1;

		if (rest.data[0] == ']' && at > first)
			return at + 1;
		if (rest.data[0] == '\\') {
			len = escape_length(rest);
		} else if (take_prefix(&rest, "[:")) {
			struct slice name = before_first(rest, ':');

			len = consists_of(name, "^abcdefghijklmnopqrstuvwxyz") &&
					      slice_starts_with_word(slice_skip(rest, name.len), ":]")
				      ? name.len + 4
				      : 0;
		}
		if (!len)
			return 0;
		at += len;
	}
	return 0;
}

/* The length of the character, escape, class or group that the text starts with; 0 if that is unclear. */
static size_t atom_length(struct slice text)
{
	size_t at = 0, depth = 0;

	do {
		struct slice rest = slice_skip(text, at);
		size_t len = !rest.len              ? 0
			     : rest.data[0] == '\\' ? escape_length(rest)
			     : rest.data[0] == '['  ? class_length(rest)
						    : 1;

		if (!len || (rest.data[0] == ')' && !depth--))
			return 0;
		depth += rest.data[0] == '(';
		at += len;
	} while (depth);
	return at;
}

/* Takes what repeats the atom before it. `*optional_r` says whether that may be no times. */
static bool take_quantifier(struct slice *rest, bool *optional_r)
{
	size_t len = 0;

	*optional_r = false;
	while (len < rest->len && ascii_is_among(rest->data[len], "*?+{")) {
		*optional_r |= rest->data[len] != '+';
		len += rest->data[len] == '{' ? before_first(slice_skip(*rest, len), '}').len : 0;
		len = smaller(len + 1, rest->len);
	}
	*rest = slice_skip(*rest, len);
	return len;
}

/* Whether nothing in it changes how the rest is read, as extended mode, comments, quoting and verbs do. */
static bool is_understood(struct slice regex)
{
	for (struct slice rest = regex; rest.len;) {
		size_t len = rest.data[0] == '\\' ? escape_length(rest) : rest.data[0] == '[' ? class_length(rest) : 1;

		if (rest.data[0] == '{' && !consists_of(before_first(slice_skip(rest, 1), '}'), "0123456789,"))
			return false;
		if (!len || slice_starts_with_word(rest, "(*"))
			return false;
		if (slice_starts_with_word(rest, "(?")) {
			size_t end = 2;

			while (end < rest.len && ascii_is_among(rest.data[end], "imsU-"))
				end++;
			if (end == rest.len || !ascii_is_among(rest.data[end], end == 2 ? ":>=!<" : ":)"))
				return false;
		}
		rest = slice_skip(rest, len);
	}
	return syntax_is_ascii(regex);
}

/* What is in a group that takes up the text that it matches; else empty. */
static struct slice group_body(struct slice atom)
{
	struct slice body = slice_make(atom.data + 1, atom.len - 2);

	return take_prefix(&body, "?:") || take_prefix(&body, "?>") || !take_prefix(&body, "?") ? body : slice_of("");
}

/* Takes the first alternative. False if it was the last. */
static bool take_branch(struct slice *rest, struct slice *branch_r)
{
	size_t at = 0;

	while (at < rest->len && rest->data[at] != '|') {
		size_t len = atom_length(slice_skip(*rest, at));

		at = len ? at + len : rest->len;
	}
	*branch_r = slice_make(rest->data, at);

	bool more = at < rest->len;

	*rest = slice_skip(*rest, at + more);
	return more;
}

static int literal_of(struct slice atom)
{
	if (atom.len == 1)
		return ascii_is_among(atom.data[0], ".^$*+?{}") ? -1 : (uint8_t)atom.data[0];
	return atom.len == 2 && atom.data[0] == '\\' && !ascii_is_letter(atom.data[1]) ? (uint8_t)atom.data[1] : -1;
}

/* Adds what one alternative needs. `choice` gets the longest group of alternatives that it cannot do without. */
static void gather(struct slice rest, unsigned depth, struct clause *clause,
		   struct slice *choice) // NOLINT(misc-no-recursion)
{
	char run[3] = { 0 };

	for (size_t len, run_len = 0; rest.len && (len = atom_length(rest));) {
		struct slice atom = slice_make(rest.data, len);
		int literal = literal_of(atom);
		bool optional;

		rest = slice_skip(rest, len);

		bool repeated = take_quantifier(&rest, &optional);

		if (literal >= 0 && !optional) {
			memmove(run, run + 1, 2);
			run[2] = (char)literal;
			if (++run_len >= 3 && clause->count < CLAUSE_TRIGRAMS_MAX)
				clause->trigrams[clause->count++] = trigram_at(run);
		}
		if (literal < 0 || repeated)
			run_len = 0;
		if (atom.data[0] != '(' || optional || depth == DEPTH_MAX)
			continue;

		struct slice body = group_body(atom), others = body, branch;

		if (!take_branch(&others, &branch))
			gather(body, depth + 1, clause, choice);
		else if (body.len > choice->len)
			*choice = body;
	}
}

struct reading {
	void (*take)(void *context, const struct clause *clause);
	void *context;
};

static void give_clauses(const struct reading *reading, struct slice rest, const struct clause *outer,
			 unsigned depth) // NOLINT(misc-no-recursion)
{
	for (bool more = true; more;) {
		struct slice branch, choice = slice_of("");
		struct clause clause = *outer;

		more = take_branch(&rest, &branch);
		gather(branch, depth, &clause, &choice);
		if (choice.len && depth < DEPTH_MAX)
			give_clauses(reading, choice, &clause, depth + 1);
		else
			reading->take(reading->context, &clause);
	}
}

void trigrams_of_regex(struct slice regex, void (*take)(void *context, const struct clause *clause), void *context)
{
	const struct clause none = { .count = 0 };

	if (is_understood(regex))
		give_clauses(&(struct reading){ take, context }, regex, &none, 0);
	else
		take(context, &none);
}
