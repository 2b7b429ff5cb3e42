/* Postfix's pcre and regexp tables. A line that Postfix cannot read is skipped here as it is there, even an `if`. */
#include <regex.h>

#include "base/words.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/formats/posix_regex.h"
#include "tools/loader/formats/postfix_lines.h"

struct pattern_table {
	struct logical_line line;
	bool is_posix;
	size_t depth;
	struct buf source, regexes[2];
};

struct condition {
	bool matches; /* or else it holds where the pattern does not match */
	struct slice typed;
	struct buf *regex;
	unsigned groups;
	const char *flaw; /* why it cannot be used */
	bool works_in_postfix; /* though it has a flaw */
};

/* Whether the flag stands there an odd number of times, since each turns it over. */
static bool toggles(struct slice flags, char flag)
{
	bool odd = false;

	for (size_t i = 0; i < flags.len; i++)
		odd ^= flags.data[i] == flag;
	return odd;
}

/* No address or name holds a newline, so the flags about those change nothing. False if it is too large. */
static bool spell(const struct pattern_table *table, struct slice body, struct slice flags, struct buf *out)
{
	if (toggles(flags, 'i'))
		buf_append_string(out, "(?-i)");
	if (table->is_posix)
		return posix_regex_convert(body, !toggles(flags, 'x'), !toggles(flags, 'i'), out);
	buf_printf(out, "%s%s%s", toggles(flags, 'x') ? "(?x)" : "", toggles(flags, 'U') ? "(?U)" : "",
		   toggles(flags, 'A') ? "\\A(?:" : "");
	buf_append_slice(out, body);
	if (toggles(flags, 'A'))
		buf_append_string(out, "\\E)");
	return true;
}

static const char *posix_flaw(struct pattern_table *table, struct slice body, bool extended, struct phrases *phrases)
{
	char words[128];
	regex_t compiled;

	buf_clear(&table->source);
	buf_append_slice(&table->source, body);
	int code =
		regcomp(&compiled, buf_string(&table->source), REG_NOSUB | REG_ICASE | (extended ? REG_EXTENDED : 0));

	if (!code) {
		regfree(&compiled);
		return NULL;
	}
	regerror(code, &compiled, words, sizeof(words));
	return phrases_keep(phrases, words);
}

static void check(struct parse *parse, struct slice body, struct slice flags, struct condition *condition)
{
	struct pattern_table *table = parse->state;
	struct phrases *phrases = parse->options->phrases;
	struct slice regex = buf_slice(condition->regex);
	enum regex_fitness fitness = regex_examine(regex, &condition->groups, phrases, &condition->flaw);

	if (table->is_posix) {
		const char *flaw = posix_flaw(table, body, !toggles(flags, 'x'), phrases);

		condition->works_in_postfix = !flaw;
		condition->flaw = flaw ? flaw : condition->flaw;
	} else {
		condition->works_in_postfix = fitness == REGEX_TOO_LARGE;
	}
}

static struct condition take_condition(struct parse *parse, struct slice *rest, struct buf *regex)
{
	const struct pattern_table *table = parse->state;
	struct condition condition = { .typed = *rest, .regex = regex };
	size_t end = 1;

	condition.matches = take_negations(rest);
	while (end < rest->len && rest->data[end] != rest->data[0])
		end += rest->data[end] == '\\' ? 2 : 1;
	if (end >= rest->len) {
		condition.flaw = "its pattern is not closed";
		return condition;
	}
	struct slice body = slice_make(rest->data + 1, end - 1), flags = slice_make(rest->data + end + 1, 0);

	*rest = slice_skip(*rest, end + 1);
	while (flags.len < rest->len && !ascii_is_space(flags.data[flags.len]) &&
	       !(table->is_posix && flags.data[flags.len] == '!'))
		flags.len++;
	*rest = slice_skip(*rest, flags.len);
	condition.typed.len -= rest->len;
	if (flags.len && !consists_of(flags, table->is_posix ? "imx" : "imsxAEUX")) {
		condition.flaw = "its pattern has a flag that Postfix does not know";
		return condition;
	}
	buf_clear(regex);
	if (body.len > PATTERN_MAX || !spell(table, body, flags, regex)) {
		condition.flaw = body.len > PATTERN_MAX ? "a pattern of over 4 KiB" : "a pattern with too many repeats";
		condition.works_in_postfix = true;
		return condition;
	}
	check(parse, body, flags, &condition);
	return condition;
}

/* Takes what follows a $ off `rest`: a word, or what stands in braces or parentheses. */
static struct slice take_name(struct slice *rest)
{
	struct slice name = slice_make(rest->data, 0);

	if (rest->len && ascii_is_among(rest->data[0], "{(")) {
		name = before_first(slice_skip(*rest, 1), rest->data[0] == '{' ? '}' : ')');
		if (name.len + 1 == rest->len)
			return slice_of("");
		*rest = slice_skip(*rest, name.len + 2);
		return name;
	}
	while (name.len < rest->len && (ascii_is_letter(name.data[name.len]) || ascii_is_digit(name.data[name.len]) ||
					name.data[name.len] == '_'))
		name.len++;
	*rest = slice_skip(*rest, name.len);
	return name;
}

static const char *flaw_of_action(struct slice action, const struct condition *condition)
{
	while (has_char(action, '$')) {
		action = slice_skip(action, before_first(action, '$').len + 1);
		if (take_prefix(&action, "$"))
			continue;
		struct slice name = take_name(&action);
		uint64_t number = 0;

		if (!is_number(name))
			return "a $ in its action is not followed by a group's number; write $$ for the sign";
		for (size_t i = 0; i < name.len; i++)
			number = smaller(10 * number + (uint64_t)(name.data[i] - '0'), UINT32_MAX);
		if (!number || number > condition->groups || !condition->matches)
			return "its action names a group that the pattern does not give";
	}
	return NULL;
}

static int refuse(const struct condition *condition, struct slice line, struct sink *sink)
{
	return condition->works_in_postfix ? sink_skip(sink, line, condition->flaw)
					   : sink_inert(sink, line, condition->flaw);
}

static int emit(enum pattern_op op, const struct condition *condition, struct slice action, struct sink *sink)
{
	const struct pattern_line line = { op, condition->typed, buf_slice(condition->regex), action };

	return buf_check(condition->regex, sink->err) < 0 ? -1 : sink_pattern(sink, &line);
}

static int emit_if(const struct condition *condition, struct sink *sink)
{
	return emit(condition->matches ? PATTERN_IF : PATTERN_UNLESS, condition, slice_of(""), sink);
}

static int emit_endif(struct sink *sink)
{
	return sink_pattern(sink, &(struct pattern_line){ PATTERN_ENDIF, slice_of(""), slice_of(""), slice_of("") });
}

/* A regexp table can give a rule a second pattern: /first/!/second/ action. */
static int take_rule(struct parse *parse, struct slice line, struct sink *sink)
{
	struct pattern_table *table = parse->state;
	struct slice rest = line;
	struct condition first = take_condition(parse, &rest, &table->regexes[0]), second = { 0 };

	if (!first.flaw && rest.len && rest.data[0] == '!')
		second = take_condition(parse, &rest, &table->regexes[1]);
	if (first.flaw || second.flaw)
		return refuse(first.flaw ? &first : &second, line, sink);
	rest = slice_trim(rest);
	const char *flaw = flaw_of_action(rest, &first);

	if (flaw)
		return sink_inert(sink, line, flaw);
	if ((second.regex && emit_if(&second, sink) < 0) ||
	    emit(first.matches ? PATTERN_MATCH : PATTERN_MISMATCH, &first, rest.len ? rest : slice_of("(none)"), sink) <
		    0)
		return -1;
	return second.regex ? emit_endif(sink) : 0;
}

static int take_line_of_table(struct parse *parse, struct slice line, struct sink *sink)
{
	struct pattern_table *table = parse->state;
	struct slice rest = line;

	if (take_keyword(&rest, "endif")) {
		if (!table->depth)
			return sink_inert(sink, line, "it has no `if`");
		table->depth--;
		return emit_endif(sink);
	}
	if (take_keyword(&rest, "if")) {
		struct condition condition = take_condition(parse, &rest, &table->regexes[0]);

		if (condition.flaw && condition.works_in_postfix)
			return error_set(sink->err, "the lines inside this `if` cannot do without it: %s",
					 condition.flaw);
		if (condition.flaw)
			return refuse(&condition, line, sink);
		table->depth++;
		return emit_if(&condition, sink);
	}
	if (ascii_is_letter(line.data[0]) || ascii_is_digit(line.data[0]))
		return sink_inert(sink, line, "it is not a /pattern/, `if` or `endif`");
	return take_rule(parse, line, sink);
}

static int pcre_open(struct parse *parse, struct slice sample, bool chosen)
{
	return chosen;
}

static int regexp_open(struct parse *parse, struct slice sample, bool chosen)
{
	((struct pattern_table *)parse->state)->is_posix = true;
	return chosen;
}

static int patterns_line(struct parse *parse, struct slice raw)
{
	return logical_line_add(&((struct pattern_table *)parse->state)->line, parse, raw, take_line_of_table);
}

/* An `if` without its `endif` reaches to the end of the table. */
static int patterns_finish(struct parse *parse)
{
	struct pattern_table *table = parse->state;

	if (logical_line_end(&table->line, parse, take_line_of_table) < 0)
		return -1;
	for (; table->depth; table->depth--)
		if (emit_endif(&parse->sink) < 0)
			return -1;
	return 0;
}

static void patterns_close(struct parse *parse)
{
	struct pattern_table *table = parse->state;

	buf_free(&table->line.text);
	buf_free(&table->source);
	buf_free(&table->regexes[0]);
	buf_free(&table->regexes[1]);
}

const struct format format_pcre = {
	sizeof(struct pattern_table), pcre_open, .line = patterns_line, .finish = patterns_finish,
	.close = patterns_close,
};

const struct format format_regexp = {
	sizeof(struct pattern_table), regexp_open, .line = patterns_line, .finish = patterns_finish,
	.close = patterns_close,
};
