/*
 * The filter lists of Adblock Plus, uBlock Origin and AdGuard. Only a rule about a whole domain is an entry. In a list
 * the most specific entry decides, but here the rule of the highest rank does. So the lines are read twice: to note
 * the rules that can outrank others, and then to give out those that none outranks.
 */
#include "base/words.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/formats/dns_name.h"
#include "tools/loader/formats/sample.h"
#include "tools/loader/formats/seen_keys.h"

#define HELD_MAX (256 * MIB)
#define CHUNK_LINES 8192

/* A rule's rank is the sum of those that it is. */
enum { EXCEPTION = 1, IMPORTANT = 2, RANKS = 4 };

struct adblock {
	struct buf lines;
	size_t given; /* of their bytes */
	uint64_t given_lines;
	struct seen_keys ranked[RANKS];
	unsigned rank; /* of the line being read */
	struct sink *sink;
};

/* `example.com##.banner`, and the same with #@#, #?#, #$# or #%#. */
static bool is_cosmetic(struct slice line)
{
	struct slice domains = before_first(line, '#'), rest = slice_skip(line, domains.len);

	if (!take_prefix(&rest, "#") || has_char(domains, '@') || has_char(domains, ' ') || has_char(domains, '\t'))
		return false;
	while (rest.len && ascii_is_among(rest.data[0], "@?$%"))
		rest = slice_skip(rest, 1);
	return take_prefix(&rest, "#") && rest.len && !blank_length(rest) && !slice_starts_with_word(rest, "##") &&
	       !is_filler(rest);
}

static bool is_network_rule(struct slice line)
{
	take_prefix(&line, "@@");
	return (take_prefix(&line, "||") || (has_char(line, '^') && take_prefix(&line, "|"))) && line.len &&
	       !blank_length(line) && !has_char(before_first(line, '^'), '|') &&
	       !has_char(before_first(line, '/'), '@');
}

bool is_adblock_line(struct slice line)
{
	return is_network_rule(line) || (line.len && line.data[0] != '#' && is_cosmetic(line));
}

static bool is_header(struct slice line)
{
	return slice_starts_with_word(line, "[adblock") || slice_starts_with_word(line, "[ublock") ||
	       slice_starts_with_word(line, "[adguard");
}

enum options { OPTIONS_WHOLE, OPTIONS_NARROW, OPTIONS_WITHDRAW };

static enum options read_options(struct slice rest, unsigned *rank)
{
	enum options options = OPTIONS_WHOLE;

	for (struct slice option; slice_next_word(&rest, "$,", &option);) {
		if (slice_is_word(option, "badfilter"))
			return options == OPTIONS_WHOLE && !rest.len ? OPTIONS_WITHDRAW : OPTIONS_NARROW;
		*rank |= slice_is_word(option, "important") ? IMPORTANT : 0;
		if (!is_one_of(option, "important all document doc"))
			options = OPTIONS_NARROW;
	}
	return options;
}

static int read_rule(struct slice line, unsigned *rank, struct sink *sink)
{
	struct slice rest = line, after = line;
	struct dns_name entry;

	if (is_cosmetic(line))
		return sink_skip(sink, line, "it is a cosmetic rule, which hides part of a page");
	struct slice rule = take_word(&after);

	after = trim_blanks(after);
	if (starts_comment(after) || slice_starts_with_word(after, "!"))
		rest = rule;
	bool allows = take_prefix(&rest, "@@"), anchored = take_prefix(&rest, "|"),
	     has_subdomains = take_prefix(&rest, "|");
	struct slice name = before_first(rest, '^');

	rest = slice_skip(rest, name.len);
	bool closed = take_prefix(&rest, "^");

	take_prefix(&rest, "|");
	if (anchored && (has_char(before_first(name, '$'), '/') || (rest.len && rest.data[0] != '$')))
		return sink_skip(sink, line, "the rule has a path, so it is not about the whole domain");
	if (!anchored || !closed || !dns_name_read(name, has_subdomains ? DNS_NAME_AND_BELOW : DNS_NAME_ALONE, &entry))
		return sink_skip(sink, line, "it is not a rule of the form ||domain^");
	*rank = allows ? EXCEPTION : 0;

	enum options options = read_options(rest, rank);

	if (options == OPTIONS_WITHDRAW && !allows)
		return sink_shield(sink, dns_name_slice(&entry), line, "it switches another rule off");
	if (options != OPTIONS_WHOLE)
		return sink_skip(sink, line, "its options make it a rule for some requests only");
	return map_action_emit(allows ? MAP_ACCEPT : MAP_REFUSE, dns_name_slice(&entry), line, sink);
}

int adblock_line(struct slice line, struct sink *sink)
{
	return read_rule(line, &(unsigned){ 0 }, sink);
}

static bool is_content(struct slice line)
{
	return is_adblock_line(line) || is_header(line) || line.data[0] == '!';
}

static int adblock_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct sample_cursor cursor = { sample };
	size_t rules = 0, others = 0;
	bool headed = false, commented = false;

	parse->first_line = sample_skip_titles(sample, is_content);
	while (sample_next(&cursor)) {
		headed |= is_header(cursor.line) && !rules && !others;
		commented |= slice_starts_with_word(cursor.line, "! ");
		rules += is_adblock_line(cursor.line);
		others += !is_content(cursor.line) && cursor.number >= parse->first_line;
	}
	return chosen || headed || rules > others || (rules && commented);
}

static int read_line(struct adblock *adblock, struct slice line, uint64_t number, feed_visitor *visit)
{
	struct sink sink = *adblock->sink;

	sink.visit = visit;
	sink.context = adblock;
	sink.line = number;
	adblock->rank = 0;
	/* AdGuard's lists for DNS may have lines of a hosts file. */
	return !line.len ? 0 : is_hosts_line(line) ? hosts_line(line, &sink) : read_rule(line, &adblock->rank, &sink);
}

static int note_rank(void *context, const struct feed_item *item, struct error *err)
{
	struct adblock *adblock = context;
	struct entry entry;

	if (!adblock->rank || item->skipped || item->uncounted || entry_parse(item->text, &entry))
		return 0;
	return seen_keys_add(&adblock->ranked[adblock->rank], entry_slice(&entry), err) < 0 ? -1 : 0;
}

/* Whether one of the keys matches all that the entry does. */
static bool covers(const struct seen_keys *keys, struct slice text)
{
	struct entry entry;

	if (!keys->count || entry_parse(text, &entry))
		return false;
	for (size_t i = 0; i < entry.len; i++)
		if ((!i || entry.text[i] == '.' || ascii_is_among(entry.text[i - 1], ".@")) &&
		    seen_keys_has(keys, slice_skip(entry_slice(&entry), i)))
			return true;
	return false;
}

static int give_unless_outranked(void *context, const struct feed_item *item, struct error *err)
{
	struct adblock *adblock = context;
	struct sink *sink = adblock->sink;

	sink->line = item->line;
	/* Blocks and exceptions take turns in rank. */
	for (unsigned rank = adblock->rank + 1; rank < RANKS && !item->skipped && !item->uncounted; rank += 2)
		if (covers(&adblock->ranked[rank], item->text))
			return sink_inert(sink, item->text,
					  rank == IMPORTANT ? "an $important rule outranks it"
							    : "an exception outranks it");
	return sink->visit(sink->context, item, err);
}

static int adblock_next_line(struct parse *parse, struct slice line)
{
	struct adblock *adblock = parse->state;

	line = trim_blanks(line);
	if (is_layout(line) || line.data[0] == '!' || is_header(line) || (line.data[0] == '#' && !is_cosmetic(line)))
		line.len = 0;
	if (adblock->lines.len > HELD_MAX)
		return error_set(parse->sink.err,
				 "the rules take more than %s, the limit for this format; make them a plain list",
				 format_size(HELD_MAX).text);
	adblock->sink = &parse->sink;
	buf_append_slice(&adblock->lines, line);
	buf_append_char(&adblock->lines, '\n');
	if (buf_check(&adblock->lines, parse->sink.err) < 0)
		return -1;
	return has_char(line, '@') || has_char(line, '$') ? read_line(adblock, line, parse->sink.line, note_rank) : 0;
}

static int adblock_finish(struct parse *parse)
{
	struct adblock *adblock = parse->state;
	struct slice rest = slice_skip(buf_slice(&adblock->lines), adblock->given), line;

	for (size_t i = 0; i < CHUNK_LINES && take_line(&rest, &line); i++)
		if (read_line(adblock, line, parse->first_line + adblock->given_lines++, give_unless_outranked) < 0)
			return -1;
	adblock->given = adblock->lines.len - rest.len;
	return rest.len > 0;
}

static void adblock_close(struct parse *parse)
{
	struct adblock *adblock = parse->state;

	buf_free(&adblock->lines);
	for (size_t i = 0; i < RANKS; i++)
		seen_keys_free(&adblock->ranked[i]);
}

const struct format format_adblock = {
	sizeof(struct adblock),   adblock_open,           .line = adblock_next_line,
	.finish = adblock_finish, .close = adblock_close,
};
