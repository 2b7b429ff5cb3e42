/* rbldnsd's `dnset` files, alone or as parts of a `combined` one. What follows a name is the answer to give. */
#include "base/words.h"
#include "blocklist/mail/classify.h"
#include "tools/loader/content/sample.h"
#include "tools/loader/formats/dns_name.h"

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
		return !is_ip_address(take_word(&rest));
	return take_prefix(&rest, ":") && consists_of(before_first(rest, ':'), "0123456789. ");
}

static bool is_own_line(struct slice line)
{
	return is_default_answer(line) || take_special(&line).len;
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
	parse->first_line = sample_skip_titles(sample, is_own_line);
	return chosen || marked;
}

static int rbldnsd_next_line(struct parse *parse, struct slice line)
{
	struct rbldnsd *rbldnsd = parse->state;
	struct sink *sink = &parse->sink;
	struct slice rest = line = trim_blanks(line), special = take_special(&rest);
	struct dns_name entry;

	if (slice_is_word(special, "dataset"))
		rbldnsd->in_other_dataset = !slice_is_word(before_first(take_word(&rest), ':'), "dnset");
	if (special.len || starts_comment(line) || is_layout(line) || is_default_answer(line))
		return 0;
	if (rbldnsd->in_other_dataset)
		return sink_skip(sink, line, "its dataset is not a dnset");
	enum key_state state = take_prefix(&rest, "!") ? KEY_EXCEPTED : KEY_LISTED;
	struct slice name = take_word(&rest);
	enum dns_reach reach = take_prefix(&name, ".") ? DNS_NAME_AND_BELOW : DNS_NAME_ALONE;

	/* Lists of addresses are served as their digests. Of the rest, the entry's own parser gives the cause. */
	if (is_digest(name) || is_ip_address(name) || (has_char(name, '@') && reach == DNS_NAME_ALONE))
		return sink_entry(sink, name, state);
	if (!dns_name_read(name, reach, &entry))
		return sink_skip(sink, line, NOT_A_DNS_NAME);
	return sink_entry(sink, dns_name_slice(&entry), state);
}

const struct format format_rbldnsd = { sizeof(struct rbldnsd), rbldnsd_open, .line = rbldnsd_next_line };
