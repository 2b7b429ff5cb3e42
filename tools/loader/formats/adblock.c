/* The filter lists of Adblock Plus, uBlock Origin and AdGuard. Only a rule about a whole domain is an entry. */
#include "base/words.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/content/sample.h"
#include "tools/loader/formats/dns_name.h"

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
	return take_prefix(&line, "||") && line.len && !blank_length(line) && !has_char(before_first(line, '^'), '|') &&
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

static enum options read_options(struct slice rest)
{
	enum options options = OPTIONS_WHOLE;

	for (struct slice option; slice_next_word(&rest, "$,", &option);) {
		if (slice_is_word(option, "badfilter"))
			return options == OPTIONS_WHOLE && !rest.len ? OPTIONS_WITHDRAW : OPTIONS_NARROW;
		if (!is_one_of(option, "important all document doc"))
			options = OPTIONS_NARROW;
	}
	return options;
}

int adblock_line(struct slice line, struct sink *sink)
{
	struct slice rest = line, after = line;
	struct dns_name entry;

	if (is_cosmetic(line))
		return sink_skip(sink, line, "it is a cosmetic rule, which hides part of a page");
	struct slice rule = take_word(&after);

	after = trim_blanks(after);
	if (starts_comment(after) || slice_starts_with_word(after, "!"))
		rest = rule;
	bool allows = take_prefix(&rest, "@@"), anchored = take_prefix(&rest, "||");
	struct slice name = before_first(rest, '^');

	rest = slice_skip(rest, name.len);
	bool closed = take_prefix(&rest, "^");

	take_prefix(&rest, "|");
	if (anchored && (has_char(before_first(name, '$'), '/') || (rest.len && rest.data[0] != '$')))
		return sink_skip(sink, line, "the rule has a path, so it is not about the whole domain");
	if (!anchored || !closed || !dns_name_read(name, DNS_NAME_AND_BELOW, &entry))
		return sink_skip(sink, line, "it is not a rule of the form ||domain^");
	enum options options = read_options(rest);

	if (options == OPTIONS_WITHDRAW && !allows)
		return sink_shield(sink, dns_name_slice(&entry), line, "it switches another rule off");
	if (options != OPTIONS_WHOLE)
		return sink_skip(sink, line, "its options make it a rule for some requests only");
	return map_action_emit(allows ? MAP_ACCEPT : MAP_REFUSE, dns_name_slice(&entry), line, sink);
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

static int adblock_next_line(struct parse *parse, struct slice line)
{
	line = trim_blanks(line);
	if (is_layout(line) || line.data[0] == '!' || is_header(line) || (line.data[0] == '#' && !is_cosmetic(line)))
		return 0;
	/* AdGuard's lists for DNS may have lines of a hosts file. */
	return is_hosts_line(line) ? hosts_line(line, &parse->sink) : adblock_line(line, &parse->sink);
}

const struct format format_adblock = { 0, adblock_open, .line = adblock_next_line };
