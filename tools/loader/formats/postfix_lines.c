#include "tools/loader/formats/postfix_lines.h"

#include "base/words.h"
#include "tools/input/decode.h"
#include "tools/loader/content/rule_items.h"

int logical_line_extend(struct logical_line *logical, struct parse *parse, struct slice text)
{
	if (!logical->text.len)
		logical->number = parse->sink.line;
	if (logical->text.len + text.len > FEED_LINE_MAX)
		return error_set(parse->sink.err, "with the indented lines below it, a rule is over %s",
				 format_size(FEED_LINE_MAX).text);
	buf_append_slice(&logical->text, text);
	return buf_check(&logical->text, parse->sink.err);
}

int logical_line_end(struct logical_line *logical, struct parse *parse, logical_taker *take)
{
	struct slice line = buf_slice(&logical->text);
	struct sink sink = parse->sink;

	if (!line.len)
		return 0;
	sink.line = logical->number;
	buf_clear(&logical->text);
	if (ascii_is_space(line.data[0]))
		return sink_inert(&sink, slice_trim(line), "it starts with white space, and has no line to go on from");
	if (!decode_is_needless(line))
		return sink_inert(&sink, slice_trim(line), "it is not UTF-8");
	return take(parse, slice_trim(line), &sink);
}

int logical_line_add(struct logical_line *logical, struct parse *parse, struct slice raw, logical_taker *take)
{
	struct slice line = slice_trim(raw);

	if (!line.len || line.data[0] == '#')
		return 0;
	if (!ascii_is_space(raw.data[0]) && logical_line_end(logical, parse, take) < 0)
		return -1;
	return logical_line_extend(logical, parse, raw);
}

bool take_keyword(struct slice *line, const char *keyword)
{
	struct slice rest = *line;

	if (!take_prefix(&rest, keyword) ||
	    (rest.len && (ascii_is_letter(rest.data[0]) || ascii_is_digit(rest.data[0]))))
		return false;
	*line = slice_trim(rest);
	return true;
}

bool take_negations(struct slice *pattern)
{
	bool plain = true;

	for (; pattern->len && (pattern->data[0] == '!' || ascii_is_space(pattern->data[0]));
	     *pattern = slice_skip(*pattern, 1))
		plain ^= pattern->data[0] == '!';
	return plain;
}
