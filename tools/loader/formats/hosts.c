/* A hosts file that blocks names by sending them nowhere. */
#include "base/words.h"
#include "blocklist/mail/classify.h"
#include "tools/loader/formats/format.h"
#include "tools/loader/formats/sample.h"

bool is_nowhere(struct slice address)
{
	return is_one_of(address, "0.0.0.0 0 :: ::0 ::1") ||
	       (slice_starts_with(address, slice_of("127.")) && consists_of(address, "0123456789."));
}

static bool starts_note(struct slice word)
{
	return starts_comment(word) || word.data[0] == '(';
}

static bool is_own_name(struct slice name)
{
	return !has_char(name, '.') || is_ip_address(name) ||
	       is_one_of(name, "localhost. localhost.localdomain localhost4.localdomain4 localhost6.localdomain6");
}

/* Debian gives the machine 127.0.1.1. Other systems put its full name beside `localhost` or beside its short name. */
static bool names_the_machine(struct slice address, struct slice names)
{
	struct slice full = slice_of(""), name;

	if (slice_is_word(address, "127.0.1.1"))
		return true;
	while (is_one_of(address, "127.0.0.1 ::1") && (name = take_word(&names)).len && !starts_note(name)) {
		if (is_one_of(name, "localhost localhost.localdomain ip6-localhost") ||
		    (slice_starts_with(full, name) && full.len > name.len && full.data[name.len] == '.'))
			return true;
		full = name;
	}
	return false;
}

bool is_hosts_line(struct slice line)
{
	struct slice address = take_word(&line), name = take_word(&line);

	return is_nowhere(address) && !is_number(address) && name.len && !has_char(name, '@') && !is_ip_address(name) &&
	       (has_char(name, '.') || slice_starts_with_word(name, "localhost") ||
		slice_starts_with_word(name, "ip6-"));
}

int hosts_line(struct slice line, struct sink *sink)
{
	struct slice rest = before_first(line, '#');
	struct slice address = take_word(&rest), name;

	if (!is_ip_address(address) || !trim_blanks(rest).len)
		return sink_skip(sink, line, "it is not an IP address and a name");
	if (names_the_machine(address, rest))
		return 0;
	while ((name = take_word(&rest)).len && !starts_note(name)) {
		if (is_own_name(name))
			continue;
		if (!is_nowhere(address))
			return sink_skip(sink, line, "it gives the name a real address, which does not block it");
		if (sink_entry(sink, unquote(name), KEY_LISTED) < 0)
			return -1;
	}
	return 0;
}

static bool starts_with_ip(struct slice line)
{
	struct slice address = take_word(&line);

	return is_ip_address(address) && (!is_number(address) || is_nowhere(address)) && line.len;
}

static int hosts_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct sample_cursor cursor = { sample };
	size_t mapped = 0, others = 0;
	bool blocks = false;

	parse->first_line = sample_skip_titles(sample, starts_with_ip);
	while (sample_next(&cursor)) {
		if (cursor.number < parse->first_line)
			continue;
		blocks |= is_hosts_line(cursor.line);
		if (starts_with_ip(cursor.line) && !is_access_line(cursor.line))
			mapped++;
		else
			others++;
	}
	return chosen || (blocks && mapped > others);
}

static int hosts_next_line(struct parse *parse, struct slice line)
{
	line = trim_blanks(line);
	return starts_comment(line) || is_layout(line) ? 0 : hosts_line(line, &parse->sink);
}

const struct format format_hosts = { 0, hosts_open, .line = hosts_next_line };
