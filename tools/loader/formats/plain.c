/* One entry a line, with comments and notes. rspamd's maps are such lists. */
#include "base/words.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/content/sections.h"
#include "tools/loader/formats/format.h"
#include "tools/loader/formats/sample.h"
#include "tools/loader/rows/columns.h"

struct plain {
	uint64_t doubtful_title; /* a line's number, or 0 */
	uint64_t first_login; /* the lines above it may be titles */
	struct sections sections;
};

static bool is_one_word(struct slice line)
{
	take_word(&line);
	return !line.len;
}

/* `;ann@example.com` may be a wrapped list or an entry that was switched off, and refusing on a guess is worse. */
static int semicolon_line(struct slice line, struct sink *sink)
{
	struct entries_summary summary = entries_summarise(line, sink->roles);

	if (summary.has_note || !summary.count)
		return 0;
	if (summary.count > 1)
		return entries_emit(line, KEY_LISTED, sink);
	return sink_skip(sink, line, "a ; stands before it; take that away to list it, or write # to leave it out");
}

/* One that sections_may_turn() passed over: the lines below it may be with another thread already. */
static int stray_heading(struct slice line, struct sink *sink)
{
	if (sink->excepts || !starts_opposite_list(line, sink->allows))
		return 0;
	return error_set(
		sink->err,
		"line %ju, \"%.*s\", may start the opposite kind of list; write it as [%.*s], or put # before it",
		(uintmax_t)sink->line, SLICE_ARGS(line), SLICE_ARGS(line));
}

int plain_line(struct slice line, struct sink *sink)
{
	line = trim_blanks(line);
	if (is_lone_entry(line, sink->roles))
		return sink_entry(sink, line, KEY_LISTED);
	struct slice rest = line, word = role_is(sink->roles, TRAIT_HOST) ? take_word(&rest) : line;
	bool excepts = take_prefix(&word, "!");

	word = unquote(word);
	/* A client's name can be one label, but in a table that would be a word for "none". */
	if (role_is(sink->roles, TRAIT_HOST) && is_label(word) && !is_filler(word) &&
	    (!rest.len || starts_comment(trim_blanks(rest))))
		return sink_entry(sink, word, excepts ? KEY_EXCEPTED : KEY_LISTED);
	/* These could pass for a heading or a rule. */
	if ((is_regex(word) || role_is(sink->roles, TRAIT_ACCOUNT)) && !is_layout(line) && !starts_comment(line) &&
	    !is_access_line(line))
		return entries_emit(line, KEY_LISTED, sink);
	if (is_layout(line))
		return 0;
	if (line.data[0] == ';')
		return semicolon_line(line, sink);
	if (starts_comment(line))
		return 0;
	if (is_heading(line))
		return stray_heading(line, sink);
	if (is_adblock_line(line))
		return adblock_line(line, sink);
	if (is_dnsmasq_line(line))
		return dnsmasq_line(line, sink);
	if (line.data[0] == '!' && blank_length(slice_skip(line, 1)) &&
	    entries_shape(slice_skip(line, 1), sink->roles) != SHAPE_NONE)
		return entries_emit(slice_skip(line, 1), KEY_EXCEPTED, sink);
	/* `com` is for the guard against wide entries, which allow lists lack. The header `email` looks the same. */
	if (!sink->allows && is_top_level_domain(line) && !names_entries(line))
		return sink_entry(sink, line, KEY_LISTED);
	if (!is_one_word(line)) {
		if (is_access_line(line))
			return access_line(line, sink);
		if (is_access_line(unquote(line)))
			return access_line(unquote(line), sink);
		if (is_spamassassin_line(line))
			return spamassassin_line(line, sink);
		if (is_hosts_line(line))
			return hosts_line(line, sink);
		if (is_rpz_line(line))
			return rpz_line(line, sink);
	}
	struct slice list = inline_list(line);

	return entries_emit(list.len ? list : line, KEY_LISTED, sink);
}

static bool is_line_of_another_format(struct slice line)
{
	return is_access_line(line) || is_spamassassin_line(line) || is_hosts_line(line) || is_adblock_line(line) ||
	       is_dnsmasq_line(line) || inline_list(line).len;
}

/* "example.org blocklist, March" above lines none of which is a domain with a note. */
static uint64_t find_doubtful_title(struct slice sample)
{
	struct sample_cursor cursor = { sample };
	uint64_t number = 0;
	size_t count = 0;

	for (; sample_next(&cursor); count++) {
		struct entries_summary summary = entries_summarise(cursor.line, 0);
		bool is_domain =
			summary.shape != SHAPE_ADDRESS && may_be_entry(summary.first) && summary.shape != SHAPE_DIGEST;

		if (count == 0 && is_domain && summary.has_note && !has_char(cursor.line, ';') &&
		    !is_line_of_another_format(cursor.line))
			number = cursor.number;
		else if (count == 0 || is_domain)
			return 0;
	}
	return count > 1 ? number : 0;
}

/* A HELO name or a login can be any word. */
static bool is_line_of_names(struct slice line)
{
	struct slice rest = line, word = take_word(&rest);

	rest = trim_blanks(rest);
	return is_line_of_another_format(line) ||
	       ((!rest.len || starts_comment(rest)) && !is_one_of(unquote(word), NAME_HEADERS) &&
		!has_char(word, '[') && !has_char(word, ':'));
}

static int plain_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct plain *plain = parse->state;
	unsigned roles = parse->sink.roles;
	uint64_t first =
		sample_skip_titles(sample, takes_any_word(roles) ? is_line_of_names : is_line_of_another_format);

	parse->sink.pairs_are_settled = chosen;
	if (role_is(roles, TRAIT_ACCOUNT)) {
		plain->first_login = first;
		return 1;
	}
	parse->first_line = first;
	sections_follow_titles(&plain->sections, sample, first, &parse->sink);
	plain->doubtful_title = find_doubtful_title(sample);
	return 1;
}

static int plain_next_line(struct parse *parse, struct slice raw)
{
	struct plain *plain = parse->state;
	struct sink *sink = &parse->sink;
	struct slice line = trim_blanks(raw);
	bool may_be_title = sink->line < plain->first_login && !is_layout(line) && !starts_comment(line);

	if ((!role_is(sink->roles, TRAIT_ACCOUNT) || has_char(line, '[') || has_char(line, ':')) &&
	    sections_follow(&plain->sections, raw, sink))
		return 0;
	if (may_be_title && is_one_word(line))
		return 0;
	if (sink->line == plain->doubtful_title ||
	    (may_be_title && (!ascii_is_letter(line.data[0]) || ascii_lower(line.data[0]) != line.data[0])))
		return sink_skip(sink, line, "it may be a title; if it is an entry, put # before its note");
	return plain_line(line, sink);
}

const struct format format_plain = { sizeof(struct plain), plain_open, .line = plain_next_line };
