/* One entry a line, with comments and notes. rspamd's maps are such lists. */
#include "base/words.h"
#include "tools/loader/content/columns.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/sample.h"
#include "tools/loader/formats/format.h"

struct plain {
	uint64_t doubtful_title; /* a line's number, or 0 */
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
		return entries_emit(line, MARK_LISTED, sink);
	return sink_skip(sink, line, "a ; stands before it; take that away to list it, or write # to leave it out");
}

int plain_line(struct slice line, struct sink *sink)
{
	line = trim_blanks(line);
	if (is_bare_entry(line))
		return sink_entry(sink, line, MARK_LISTED);
	/* A rule of dashes is layout, but "???" and "*" stand where an entry should. */
	if (is_filler(line) && !consists_of(line, "?!") && !slice_is_word(line, "*"))
		return 0;
	if (line.data[0] == ';')
		return semicolon_line(line, sink);
	if (starts_comment(line))
		return 0;
	/* `com` is for the guard against wide entries, which allow lists lack. The header `email` looks the same. */
	if (!sink->allows && is_top_level_domain(line) && !names_entries(line))
		return sink_entry(sink, line, MARK_LISTED);
	if (!is_one_word(line)) {
		if (is_access_line(line))
			return access_line(line, sink);
		if (is_access_line(unquote(line)))
			return access_line(unquote(line), sink);
		if (is_spamassassin_line(line))
			return spamassassin_line(line, sink);
		if (is_hosts_line(line))
			return hosts_line(line, sink);
	}
	return entries_emit(line, MARK_LISTED, sink);
}

static bool is_line_of_another_format(struct slice line)
{
	return is_access_line(line) || is_spamassassin_line(line) || is_hosts_line(line);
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

	parse->first_line = sample_skip_titles(sample, is_line_of_another_format);
	plain->doubtful_title = find_doubtful_title(sample);
	return 1;
}

static int plain_next_line(struct parse *parse, struct slice line)
{
	const struct plain *plain = parse->state;

	if (parse->sink.line == plain->doubtful_title)
		return sink_skip(&parse->sink, line, "it may be a title; if it is an entry, put # before its note");
	return plain_line(line, &parse->sink);
}

const struct format format_plain = { sizeof(struct plain), plain_open, .line = plain_next_line };
