/* One entry a line, with comments and notes. rspamd's maps are such lists. */
#include "base/words.h"
#include "blocklist/mail/role.h"
#include "tools/loader/content/columns.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/content/sample.h"
#include "tools/loader/content/sections.h"
#include "tools/loader/formats/format.h"

struct plain {
	uint64_t doubtful_title; /* a line's number, or 0 */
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
	struct entries_summary summary = entries_summarise(line);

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

/* Returns 1 if the line is an entry that is no address or domain, and was dealt with; 0 if not; -1 on error. */
static int other_line(struct slice line, struct sink *sink)
{
	struct slice rest = line, word = take_word(&rest);
	bool excepts = take_prefix(&word, "!");
	enum key_state state = excepts ? KEY_EXCEPTED : KEY_LISTED;
	int taken = other_entries_emit(slice_skip(line, excepts), state, sink);

	/* Elsewhere a single word is a title. */
	if (!taken && role_is(sink->roles, TRAIT_HOST) && !has_char(word, '.') && !is_filler(word) &&
	    (!rest.len || starts_comment(trim_blanks(rest))))
		return sink_entry(sink, word, state) < 0 ? -1 : 1;
	return taken;
}

int plain_line(struct slice line, struct sink *sink)
{
	line = trim_blanks(line);
	if (is_bare_entry(line))
		return sink_entry(sink, line, KEY_LISTED);

	int taken = sink->other_kinds && line.len && !starts_comment(line) && !is_access_line(line)
			    ? other_line(line, sink)
			    : 0;

	if (taken)
		return taken < 0 ? -1 : 0;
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
	    entries_shape(slice_skip(line, 1)) != SHAPE_NONE)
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
		struct entries_summary summary = entries_summarise(cursor.line);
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

static int plain_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct plain *plain = parse->state;

	if (parse->options->other_kinds)
		return 1;
	parse->first_line = sample_skip_titles(sample, is_line_of_another_format);
	sections_follow_titles(&plain->sections, sample, parse->first_line, &parse->sink);
	plain->doubtful_title = find_doubtful_title(sample);
	return 1;
}

/* An IPv6 network can end in a colon, a literal has brackets, and a login can be any word. */
static bool may_be_heading(const struct sink *sink, struct slice line)
{
	if (role_is(sink->roles, TRAIT_ACCOUNT))
		return has_char(line, '[') || has_char(line, ':');
	return !sink->other_kinds || !is_other_entry(take_key_word(&line), sink->other_kinds);
}

static int plain_next_line(struct parse *parse, struct slice line)
{
	struct plain *plain = parse->state;

	if (may_be_heading(&parse->sink, line) && sections_follow(&plain->sections, line, &parse->sink))
		return 0;
	if (parse->sink.line == plain->doubtful_title)
		return sink_skip(&parse->sink, line, "it may be a title; if it is an entry, put # before its note");
	return plain_line(line, &parse->sink);
}

bool is_list_with_notes(const struct feed_options *options, struct slice sample)
{
	struct slice line = slice_of(""), first;

	if ((!options->other_kinds && !options->is_map) || (options->format && strcmp(options->format, "auto") != 0) ||
	    options->column || options->where_count)
		return false;
	while ((!line.len || starts_comment(line)) && take_line(&sample, &line))
		line = trim_blanks(line);

	struct slice rest = line;

	return is_access_line(line) || is_other_entry(take_key_word(&rest), options->other_kinds) ||
	       (slice_next_word(&line, " \t,;|", &first) && is_other_entry(first, options->other_kinds));
}

const struct format format_plain = { sizeof(struct plain), plain_open, .line = plain_next_line };
