#include "tools/loader/formats/rules.h"

#include "base/words.h"
#include "blocklist/role.h"
#include "blocklist/rule.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/content/sections.h"
#include "tools/loader/formats/access_keys.h"
#include "tools/loader/formats/postfix_lines.h"
#include "tools/loader/formats/postfix_network.h"

struct rules {
	bool is_access_map; /* most lines have an action, so what follows a key is never a note */
	struct logical_line line;
	struct sections sections;
	struct access_keys keys;
};

static const struct {
	const char *tag;
	unsigned roles;
} tags[] = {
	{ "Connect:", ROLE_CLIENT },
	{ "From:", ROLE_ENVELOPE | ROLE_HEADERS },
	{ "To:", ROLE_RECIPIENT },
};

/* Takes the next line that is no comment. A network or a pattern can look like a rule of dashes, so none is passed. */
static bool next_line(struct slice *sample, struct slice *line_r)
{
	while (take_line(sample, line_r))
		if ((*line_r = trim_blanks(*line_r)).len && !starts_comment(*line_r))
			return true;
	return false;
}

static bool is_action(struct slice text)
{
	struct rule rule;

	return text.len && !starts_comment(text) && (map_action_parse(text) != MAP_UNKNOWN || !rule_parse(text, &rule));
}

static bool has_certain_action(struct slice line)
{
	take_key_word(&line);
	return map_action_is_certain(line);
}

static bool has_recipient_tag(struct slice sample)
{
	for (struct slice line; next_line(&sample, &line);)
		if (slice_starts_with_word(line, "To:") && has_certain_action(line))
			return true;
	return false;
}

/* Notes after networks, and the commas in patterns and replies, can make a list look like a table with no header. */
static bool starts_like_rules(const struct feed_options *options, struct slice sample)
{
	struct slice line, first;

	if (!next_line(&sample, &line))
		return false;
	struct slice rest = line;

	return has_certain_action(line) || is_other_entry(take_key_word(&rest), options->other_kinds) ||
	       (slice_next_word(&line, " \t,;|", &first) && is_other_entry(first, options->other_kinds));
}

bool rules_wanted(const struct feed_options *options, const struct format *format, struct slice sample)
{
	bool is_guess = !options->format || strcmp(options->format, "auto") == 0;

	if (!options->other_kinds && !options->is_map)
		return format == &format_access && options->roles == ROLE_RECIPIENT && has_recipient_tag(sample);
	if (format == &format_table)
		return is_guess && !options->column && !options->where_count && starts_like_rules(options, sample);
	return format == &format_access || format == &format_plain;
}

static int rules_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct rules *rules = parse->state;
	const char *format = parse->options->format;
	size_t lines = 0, ruled = 0, certain = 0;

	for (struct slice line; next_line(&sample, &line); lines++) {
		bool continues = is_action(line);

		certain += has_certain_action(line);
		take_key_word(&line);
		ruled += continues || is_action(line);
	}
	rules->is_access_map =
		is_one_of(slice_of(format), "access postfix sendmail") || (certain && 2 * ruled >= lines);
	rules->keys = (struct access_keys){ parse->options, .first_counts = parse->options->is_map };
	return 1;
}

/* Takes off a tag of Sendmail's. Returns NULL, or why the line is not for this list. */
static const char *take_tag(struct slice *key, unsigned roles)
{
	struct slice tag = before_first(*key, ':');

	for (size_t i = 0; i < COUNT_OF(tags); i++) {
		if (!take_prefix(key, tags[i].tag))
			continue;
		if (!(tags[i].roles & (roles ? roles : ROLE_ENVELOPE)))
			return "its tag is about another part of the mail than this list checks";
		if (tags[i].roles == ROLE_RECIPIENT && key->len && key->data[key->len - 1] == '@')
			return "To:user@ means only Sendmail's local domains; write the whole address";
		return NULL;
	}
	if (tag.len == key->len || !tag.len || !ascii_is_letter(tag.data[0]) || has_char(tag, '@') ||
	    is_one_of(tag, "mailto IPv6") || consists_of(tag, "0123456789abcdefABCDEF") || roles == ROLE_LOGIN)
		return NULL;
	return "of Sendmail's tags, only Connect:, From: and To: name what a list checks";
}

static int take_rule(struct parse *parse, struct slice key, struct slice action, struct slice line, struct sink *sink)
{
	struct rules *rules = parse->state;
	unsigned roles = parse->options->roles;
	const char *misfit = take_tag(&key, roles);
	struct network network;

	if (misfit)
		return sink_inert(sink, line, misfit);
	if (slice_starts_with(key, slice_of("!")))
		return sink_skip(sink, line, "a ! before a key has a meaning only with --format pcre, regexp or cidr");
	take_prefix(&key, "IPv6:");
	if (roles == ROLE_LOGIN || roles == ROLE_HELO || !postfix_network_parse_start(key, &network))
		return access_keys_emit(&rules->keys, unquote(key), action, line, sink);
	if (roles != ROLE_CLIENT)
		return sink_inert(sink, line, "it is an IP address, and this list does not check the client");
	return access_keys_emit(&rules->keys, slice_of(network_text(&network).text), action, line, sink);
}

static int take_bare(const struct feed_options *options, struct slice line, struct sink *sink)
{
	struct slice rest = line, word = take_word(&rest);
	bool excepts = take_prefix(&word, "!");
	enum mark mark = excepts ? MARK_EXCEPTED : MARK_LISTED;
	int taken = other_entries_emit(slice_skip(line, excepts), mark, sink);

	if (taken)
		return taken < 0 ? -1 : 0;
	/* Elsewhere a single word is a title. */
	if ((options->roles & (ROLE_HELO | ROLE_CLIENT)) && !has_char(word, '.') && !is_filler(word) &&
	    (!rest.len || starts_comment(trim_blanks(rest))))
		return sink_entry(sink, word, mark);
	return plain_line(line, sink);
}

static int take_logical(struct parse *parse, struct slice line, struct sink *sink)
{
	const struct rules *rules = parse->state;
	struct slice action = line, key = take_key_word(&action);
	bool is_bare = !action.len || starts_comment(action);

	if (!is_bare && (rules->is_access_map || has_certain_action(line)))
		return take_rule(parse, key, action, line, sink);
	if (rules->is_access_map && !parse->options->is_map)
		return sink_skip(sink, line, "it has no action");
	return take_bare(parse->options, line, sink);
}

/* An indented line that is a whole rule, or a bare entry, was padded and not continued. */
static bool is_continuation(const struct rules *rules, struct slice raw, struct slice line)
{
	struct slice above = buf_slice(&rules->line.text), rest = line;

	if (!above.len || !blank_length(raw))
		return false;
	take_key_word(&above);
	if (!above.len)
		return is_action(line);
	struct slice word = take_key_word(&rest);

	return rules->is_access_map && !map_action_is_certain(rest) && (rest.len || !is_bare_entry(word));
}

/* An IPv6 network can end in a colon, a literal has brackets, and a login can be any word. */
static bool may_be_heading(const struct feed_options *options, struct slice line)
{
	if (options->roles == ROLE_LOGIN)
		return has_char(line, '[') || has_char(line, ':');
	return !is_other_entry(take_key_word(&line), options->other_kinds);
}

static int rules_line(struct parse *parse, struct slice raw)
{
	struct rules *rules = parse->state;
	struct slice line = trim_blanks(raw);

	if (!line.len || starts_comment(line))
		return 0;
	if (is_continuation(rules, raw, line))
		return logical_line_extend(&rules->line, parse, slice_of(" ")) < 0
			       ? -1
			       : logical_line_extend(&rules->line, parse, line);
	if (logical_line_end(&rules->line, parse, take_logical) < 0)
		return -1;
	if (may_be_heading(parse->options, line) && sections_follow(&rules->sections, raw, &parse->sink))
		return 0;
	return logical_line_extend(&rules->line, parse, line);
}

static int rules_finish(struct parse *parse)
{
	return logical_line_end(&((struct rules *)parse->state)->line, parse, take_logical);
}

static void rules_close(struct parse *parse)
{
	struct rules *rules = parse->state;

	buf_free(&rules->line.text);
	seen_keys_free(&rules->keys.seen);
}

const struct format format_rules = {
	sizeof(struct rules), rules_open, .line = rules_line, .finish = rules_finish, .close = rules_close,
};
