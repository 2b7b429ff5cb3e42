#include "blocklist/mail/pattern.h"

#include "base/text.h"
#include "base/words.h"
#include "blocklist/mail/classify.h"
#include "blocklist/mail/regex.h"
#include "blocklist/mail/syntax.h"

void pattern_line_append(struct buf *table, const struct pattern_line *line)
{
	buf_printf(table, "%c%.*s\t%.*s\t%.*s\n", line->op, SLICE_ARGS(line->shown), SLICE_ARGS(line->regex),
		   SLICE_ARGS(line->rule));
}

static struct slice take_field(struct slice *line)
{
	struct slice field = before_first(*line, '\t');

	*line = slice_skip(*line, smaller(field.len + 1, line->len));
	return field;
}

bool pattern_line_take(struct slice *table, struct pattern_line *line_r)
{
	struct slice line;

	if (!take_line(table, &line) || !line.len)
		return false;
	line_r->op = (enum pattern_op)line.data[0];
	line = slice_skip(line, 1);
	line_r->shown = take_field(&line);
	line_r->regex = take_field(&line);
	line_r->rule = line;
	return true;
}

/* What stands between two stars is taken at its first place and never given back, so the time stays linear. */
static void append_glob(struct buf *regex, struct slice glob)
{
	size_t last_star = glob.len - after_last(glob, '*').len;
	bool open = false;

	buf_append_string(regex, "(?s)^");
	for (size_t i = 0; i < glob.len; i++) {
		char c = glob.data[i];

		if (c == '*') {
			buf_append_string(regex, open ? ")" : "");
			open = i + 1 < last_star;
			buf_append_string(regex, open ? "(?>.*?" : ".*");
		} else if (c == '?') {
			buf_append_string(regex, "[^\\x80-\\xbf][\\x80-\\xbf]*+");
		} else if (c & 0x80) {
			buf_printf(regex, "\\x%02x", (uint8_t)c);
		} else {
			buf_append_string(regex, ascii_is_letter(c) || ascii_is_digit(c) ? "" : "\\");
			buf_append_char(regex, c);
		}
	}
	buf_append_string(regex, "\\z");
}

void pattern_to_regex(struct slice entry, struct buf *regex)
{
	if (!is_regular_expression(entry)) {
		AUTO(buf_free) struct buf lower = { 0 };

		append_lower_case(&lower, entry);
		append_glob(regex, buf_slice(&lower));
		regex->failed |= lower.failed;
		return;
	}

	struct slice flags = after_last(entry, '/');

	for (size_t i = 0; i < flags.len; i++)
		if (ascii_is_among(flags.data[i], "msxU"))
			buf_printf(regex, "(?%c)", flags.data[i]);
	buf_printf(regex, has_char(flags, 'A') ? "\\A(?:%.*s)" : "%.*s", (int)(entry.len - flags.len - 2),
		   entry.data + 1);
}

int pattern_check(struct slice regex, struct error *err)
{
	pcre2_code *code = regex_compile(regex, err);
	int result = code ? 0 : -1;

	pcre2_code_free(code);
	return result;
}

static const char *spell(enum entry_kind kind, struct slice text, struct entry *entry_r)
{
	AUTO(buf_free) struct buf regex = { 0 };
	struct error err;

	if (text.len > PATTERN_MAX)
		return "a pattern of over 4 KiB";
	if (!text_is_printable(text))
		return "a pattern with a control character, or bytes that are not UTF-8";
	pattern_to_regex(text, &regex);

	bool compiles = buf_check(&regex, &err) == 0 && pattern_check(buf_slice(&regex), &err) == 0;

	entry_set(entry_r, kind, compiles ? text : slice_of(err.text));
	return compiles ? NULL : entry_r->text;
}

const char *pattern_spell_regex(struct slice text, struct entry *entry_r)
{
	return slice_starts_with(text, slice_of("//")) ? "an empty pattern" : spell(ENTRY_REGEX, text, entry_r);
}

const char *pattern_spell_glob(struct slice text, struct entry *entry_r)
{
	for (size_t i = 0; i < text.len; i++)
		if (ascii_is_among(text.data[i], " <>,;\"\\/()"))
			return "a glob with punctuation that no address or name has";
	if (has_char(text, '@') && !syntax_is_ascii(after_last(text, '@')))
		return "a glob with an international domain, which patterns see only in its xn-- form";
	return spell(ENTRY_GLOB, text, entry_r);
}
