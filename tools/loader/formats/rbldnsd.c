/* rbldnsd's sets of names and of IP addresses, alone or in a `combined` file. What follows an entry is its answer. */
#include <stdio.h>

#include "base/words.h"
#include "blocklist/mail/classify.h"
#include "blocklist/mail/range.h"
#include "blocklist/mail/role.h"
#include "tools/loader/formats/dns_name.h"
#include "tools/loader/formats/sample.h"

struct rbldnsd {
	bool in_other_dataset;
};

/* The keyword of a line such as `$SOA ...`, which may hide behind #, ; or :. It is empty for any other line. */
static struct slice take_special(struct slice *line)
{
	struct slice rest = slice_skip(*line, line->len && ascii_is_among(line->data[0], "#;:"));
	struct slice keyword = take_prefix(&rest, "$") && !blank_length(rest) ? take_word(&rest) : slice_of("");

	if (!is_one_of(keyword, "soa ns ttl timestamp maxrange4 dataset = 0 1 2 3 4 5 6 7 8 9"))
		return slice_of("");
	*line = rest;
	return keyword;
}

/* `:127.0.0.2:text`, `:2` or `::text` */
static bool is_default_answer(struct slice line)
{
	struct slice rest = line;

	if (slice_starts_with_word(line, "::"))
		return !is_ip_address(take_word(&rest)) && !(line.len > 2 && ascii_is_digit(line.data[2]));
	return take_prefix(&rest, ":") && consists_of(before_first(rest, ':'), "0123456789. ");
}

static bool is_own_line(struct slice line)
{
	return is_default_answer(line) || take_special(&line).len;
}

static bool is_content(struct slice line)
{
	return is_own_line(line) || line.data[0] == '!' || consists_of(take_word(&line), "0123456789/-");
}

static int rbldnsd_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct slice rest = sample, line;
	bool marked = false;

	/* No name in DNS has an @, so a list of addresses with such a line in it is something else. */
	while (!chosen && take_line(&rest, &line)) {
		line = trim_blanks(line);
		if (is_own_line(line))
			marked |= !is_filler(line) && !(starts_comment(line) && !ascii_is_letter(line.data[2]));
		else if (!starts_comment(line) && has_char(take_word(&line), '@') && !marked)
			return 0;
	}
	parse->first_line = sample_skip_titles(sample, is_content);
	return chosen || marked;
}

/* `192.0.2` and `192.0/16` are networks only here, so they are spelt out. */
static int emit_range(struct slice text, enum key_state state, struct slice line, struct sink *sink)
{
	char first[NETWORK_TEXT_MAX], last[NETWORK_TEXT_MAX], both[2 * NETWORK_TEXT_MAX];
	struct range range;
	const char *cause = range_parse(text, true, &range);

	if (cause)
		return sink_skip(sink, line, cause);
	network_format(&range.first, first);
	network_format(&range.last, last);
	snprintf(both, sizeof(both), "%s-%s", first, last);
	return sink_entry(sink, slice_of(strcmp(first, last) == 0 ? first : both), state);
}

static int rbldnsd_next_line(struct parse *parse, struct slice line)
{
	struct rbldnsd *rbldnsd = parse->state;
	struct sink *sink = &parse->sink;
	struct slice rest = line = trim_blanks(line), special = take_special(&rest);
	bool has_networks = role_is(sink->roles, TRAIT_IP);
	struct dns_name entry;

	if (slice_is_word(special, "dataset"))
		rbldnsd->in_other_dataset =
			!is_one_of(before_first(take_word(&rest), ':'),
				   has_networks ? "dnset ip4set ip4trie ip4tset ip6trie ip6tset" : "dnset");
	if (special.len || starts_comment(line) || is_layout(line) || is_default_answer(line))
		return 0;
	if (rbldnsd->in_other_dataset)
		return sink_skip(sink, line,
				 has_networks ? "its dataset is not one of names or IP addresses"
					      : "its dataset is not a dnset; one of IP addresses needs --check client");
	enum key_state state = take_prefix(&rest, "!") ? KEY_EXCEPTED : KEY_LISTED;
	struct slice name = before_first(before_first(take_word(&rest), '#'), ';'), numbers = before_first(name, ':');

	if (has_networks && (has_char(name, ':') || consists_of(name, "0123456789./-")))
		return emit_range(has_char(numbers, '.') ? numbers : name, state, line, sink);

	enum dns_reach reach = take_prefix(&name, ".") ? DNS_NAME_AND_BELOW : DNS_NAME_ALONE;

	/* Lists of addresses are served as their digests. Of the rest, the entry's own parser gives the cause. */
	if (is_digest(name) || is_ip_address(name) || (has_char(name, '@') && reach == DNS_NAME_ALONE))
		return sink_entry(sink, name, state);
	if (!dns_name_read(name, reach, &entry))
		return sink_skip(sink, line, NOT_A_DNS_NAME);
	return sink_entry(sink, dns_name_slice(&entry), state);
}

const struct format format_rbldnsd = { sizeof(struct rbldnsd), rbldnsd_open, .line = rbldnsd_next_line };
