/* dnsmasq's configuration: `address=/a/b/TARGET`, and the same with `server` or `local`. */
#include "base/words.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/formats/dns_name.h"
#include "tools/loader/formats/sample.h"

struct setting_line {
	struct slice name, value;
};

/* A # starts a comment only after a blank, since it is also a target and the sign of a port. */
static struct setting_line split_line(struct slice line)
{
	struct slice name = before_first(line, '='), rest = slice_skip(line, name.len + (name.len < line.len));

	return (struct setting_line){ trim_blanks(name), unquote(take_word(&rest)) };
}

bool is_dnsmasq_line(struct slice line)
{
	struct setting_line setting = split_line(line);

	return is_one_of(setting.name, "address server local") && slice_starts_with_word(setting.value, "/");
}

static int emit_name(struct slice name, bool blocks, struct slice line, struct sink *sink)
{
	struct dns_name entry;

	/* To dnsmasq, `.name` is `name`. */
	take_prefix(&name, ".");
	if (!dns_name_read(name, DNS_NAME_AND_BELOW, &entry))
		return sink_skip(sink, line, NOT_A_DNS_NAME);
	if (blocks)
		return map_action_emit(MAP_REFUSE, dns_name_slice(&entry), line, sink);
	return sink_shield(sink, dns_name_slice(&entry), line,
			   "it sends the name to a real address or server, which does not block it");
}

int dnsmasq_line(struct slice line, struct sink *sink)
{
	struct setting_line setting = split_line(line);
	struct slice target = after_last(setting.value, '/');
	struct slice names = slice_make(setting.value.data, setting.value.len - target.len);
	bool blocks = !target.len ||
		      (slice_is_word(setting.name, "address") && (slice_is_word(target, "#") || is_nowhere(target)));

	if (!is_dnsmasq_line(line) || consists_of(names, "/"))
		return sink_skip(sink, line, "it is not address=, server= or local= with a domain");
	for (struct slice name; slice_next_word(&names, "/", &name);)
		if (emit_name(name, blocks, line, sink) < 0)
			return -1;
	return 0;
}

static bool is_setting(struct slice line)
{
	return consists_of(split_line(line).name, "abcdefghijklmnopqrstuvwxyz0123456789-");
}

static int dnsmasq_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct sample_cursor cursor = { sample };
	size_t rules = 0, others = 0;

	parse->first_line = sample_skip_titles(sample, is_setting);
	while (sample_next(&cursor)) {
		rules += is_dnsmasq_line(cursor.line);
		others += !is_setting(cursor.line) && cursor.number >= parse->first_line;
	}
	return chosen || rules > others;
}

static int dnsmasq_next_line(struct parse *parse, struct slice line)
{
	line = trim_blanks(line);
	return starts_comment(line) || is_layout(line) ? 0 : dnsmasq_line(line, &parse->sink);
}

const struct format format_dnsmasq = { 0, dnsmasq_open, .line = dnsmasq_next_line };
