#include "tools/loader/content/sections.h"

#include "base/coding.h"
#include "base/scan.h"
#include "base/words.h"
#include "blocklist/mail/classify.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/content/vocabulary.h"

#define HEADING_MAX 80

struct heading {
	enum heading_kind kind;
	struct slice name, value;
};

static bool can_be_name(struct slice name)
{
	for (size_t i = 0; i < name.len; i++)
		if (!ascii_is_letter(name.data[i]) && !ascii_is_digit(name.data[i]) && !(name.data[i] & 0x80) &&
		    !ascii_is_among(name.data[i], " _-.\"'"))
			return false;
	return name.len && name.len <= HEADING_MAX && !is_filler(name) && !is_ip_address(name);
}

static struct slice without_comment(struct slice text)
{
	text = trim_blanks(before_first(text, '#'));
	return starts_comment(text) ? slice_of("") : text;
}

static struct heading read_bracketed(struct slice line)
{
	struct slice name = before_first(line, ']'), rest = slice_skip(line, name.len);

	while (take_prefix(&name, "[") && take_prefix(&rest, "]"))
		;
	name = trim_blanks(name);
	/* A spreadsheet pads the line with separators. */
	if (!has_char(line, ']') || !is_filler(without_comment(rest)) || !can_be_name(name) ||
	    (shape_of(name) != SHAPE_NONE && list_named_in(name) == LIST_UNNAMED))
		return (struct heading){ HEADING_NONE };
	return (struct heading){ HEADING_BRACKETED, name };
}

/* Not the colon of `http://` or `mailto:`. */
static bool is_key_sign(struct slice sign)
{
	struct slice rest = slice_skip(sign, 1);

	return sign.data[0] == '=' || !rest.len || blank_length(rest) || ascii_is_among(rest.data[0], "[,;");
}

/* `*safe*` is a pattern, and `<> REJECT` a rule. */
static bool is_pattern_or_rule(struct slice line)
{
	struct slice word = take_word(&line);

	return consists_of(word, "<>*?abcdefghijklmnopqrstuvwxyz-_") &&
	       (line.len ? map_action_is_certain(trim_blanks(line)) && !slice_is_word(word, "always") : is_glob(word));
}

static struct heading read_heading(struct slice line)
{
	if (!line.len || starts_comment(line))
		return (struct heading){ HEADING_NONE };
	if (line.data[0] == '[')
		return read_bracketed(line);
	struct slice key = before_first(before_first(line, ':'), '=');
	struct slice name = unquote(trim_blanks(key));

	struct slice rest = slice_skip(line, key.len), words = name;

	if (rest.len && is_key_sign(rest) && can_be_name(name) && !may_be_entry(take_word(&words)))
		return (struct heading){ HEADING_KEY, name, without_comment(slice_skip(rest, 1)) };
	/* A table's header, such as "email,allowed", has a second cell. */
	for (rest = line; rest.len && !ascii_is_among(rest.data[0], ",;|\t");)
		rest = slice_skip(rest, 1);
	bool is_bare = is_filler(rest) && list_named(line) != LIST_UNNAMED && !is_pattern_or_rule(line);

	return (struct heading){ is_bare ? HEADING_BARE : HEADING_NONE, line };
}

/* YAML's `|` and `>-`, and a bracket that opens a list, announce the lines below. */
static bool is_only_heading(const struct heading *heading)
{
	return heading->kind != HEADING_NONE && (!heading->value.len || consists_of(heading->value, "[]|>-,; \t"));
}

bool is_heading(struct slice line)
{
	struct heading heading = read_heading(line);

	return is_only_heading(&heading);
}

struct slice inline_list(struct slice line)
{
	struct heading heading = read_heading(line);
	struct slice value = heading.value;

	if (heading.kind != HEADING_KEY || !has_char(value, '.') || list_named_in(heading.name) == LIST_UNNAMED)
		return slice_of("");
	take_prefix(&value, "[");
	value.len -= value.data[value.len - 1] == ']';
	return trim_blanks(value);
}

/* `allow: true` and `whitelist = /etc/file` are settings. */
static bool is_opposite(const struct heading *heading, bool allows)
{
	struct slice value = heading->value;

	if (heading->kind == HEADING_NONE || !list_is_opposite(list_named_in(heading->name), allows))
		return false;
	return is_only_heading(heading) || (has_char(value, '.') && !has_char(value, '/')) ||
	       ascii_is_among(value.data[0], "&!");
}

bool starts_opposite_list(struct slice line, bool allows)
{
	struct heading heading = read_heading(trim_blanks(line));

	return is_opposite(&heading, allows);
}

/* An entry has an @ or a dot before any colon, or is a long run of hex. */
static bool may_be_heading(struct slice line)
{
	for (size_t i = 0; i < line.len && line.data[i] != '[' && line.data[i] != ':' && line.data[i] != '='; i++)
		if (line.data[i] == '@' || line.data[i] == '.' || (i < 2 && ascii_is_digit(line.data[i])))
			return false;
	return true;
}

static bool ends_section(const struct sections *sections, const struct heading *heading, size_t indent, bool allows)
{
	if (heading->kind == HEADING_BRACKETED)
		return true;
	bool names_own_list = heading->kind != HEADING_NONE && list_is_opposite(list_named_in(heading->name), !allows);

	if (sections->opposite != HEADING_KEY)
		return names_own_list;
	return indent < sections->indent ||
	       (indent == sections->indent &&
		(names_own_list || (heading->kind == HEADING_KEY && heading->name.data[0] != '-')));
}

bool sections_follow(struct sections *sections, struct slice raw, struct sink *sink)
{
	struct slice line = trim_blanks(raw = without_byte_order_mark(raw));
	size_t indent = (size_t)(line.data - raw.data);

	if (!line.len || starts_comment(line) || (!sections->opposite && !may_be_heading(line)))
		return false;
	struct heading heading = read_heading(line);

	if (sections->opposite && ends_section(sections, &heading, indent, sink->allows))
		sections->opposite = HEADING_NONE;
	if (!sections->opposite && is_opposite(&heading, sink->allows))
		*sections = (struct sections){ heading.kind, indent };
	sink->excepts = sections->opposite != HEADING_NONE;
	return is_only_heading(&heading);
}

void sections_follow_titles(struct sections *sections, struct slice sample, uint64_t first_line, struct sink *sink)
{
	struct slice line;

	for (uint64_t number = 1; number < first_line && take_line(&sample, &line); number++)
		sections_follow(sections, line, sink);
}

/*
 * Whether the block has a heading's sign, or ends a line that neither starts with a small letter or a digit nor has an
 * entry's sign. Adding a bit for such a start carries it along to the first entry's sign or line end.
 */
static bool block_has_sign(const char *block, bool *starts_line, bool *carry)
{
	uint64_t ends = scan_block(block, "\n\n"), others = ~(ends | scan_block(block, "@@.."));
	uint64_t starts = (ends << 1 | *starts_line) & ~scan_block(block, "az09") & others, sum;

	*starts_line = ends >> (SCAN_BLOCK - 1);
	*carry = __builtin_add_overflow(others, starts | *carry, &sum);
	return (sum & ends) | scan_block(block, "::==[[");
}

bool sections_may_turn(struct slice lines, bool allows)
{
	struct slice rest = lines, line;
	bool starts_line = true, carry = false;

	for (size_t at = 0; at < lines.len; at += SCAN_BLOCK) {
		/* The last line may have no end, and the last bytes are no whole block. */
		if (at + SCAN_BLOCK < lines.len && !block_has_sign(lines.data + at, &starts_line, &carry))
			continue;
		if (rest.data < lines.data + at)
			rest = slice_skip(
				lines, at - after_last(slice_make(rest.data, lines.data + at - rest.data), '\n').len);
		while ((size_t)(rest.data - lines.data) < at + SCAN_BLOCK && take_line(&rest, &line))
			if (may_be_heading(line) && starts_opposite_list(line, allows))
				return true;
	}
	return false;
}
