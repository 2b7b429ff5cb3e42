/* Postfix and Sendmail access maps: a key and an action, which may go on over indented lines. */
#include "base/words.h"
#include "blocklist/mail/range.h"
#include "blocklist/mail/role.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/content/sections.h"
#include "tools/loader/formats/access_keys.h"
#include "tools/loader/formats/postfix_lines.h"
#include "tools/loader/formats/postfix_network.h"
#include "tools/loader/formats/sample.h"

struct access {
	bool lists_bare_keys; /* most lines have no action: a plain list with some lines of a map */
	bool is_proven; /* some line has an action other than a bare number */
	struct sections sections; /* for the bare keys */
	struct logical_line line;
	struct access_keys keys;
};

/* The length of a Sendmail tag such as "Connect:", or 0. */
static size_t tag_length(struct slice key)
{
	struct slice tag = before_first(key, ':');

	return tag.len && tag.len < key.len && !has_char(tag, '@') && !has_char(tag, '"') &&
			       !slice_is_word(tag, "mailto")
		       ? tag.len + 1
		       : 0;
}

static const struct {
	const char *tag;
	unsigned roles;
} tags[] = {
	{ "Connect:", ROLE_CLIENT },
	{ "From:", ROLE_ENVELOPE | ROLE_HEADERS | ROLE_FROM },
	{ "To:", ROLE_RECIPIENT },
};

/* Takes off a tag of Sendmail's. Returns NULL, or why the line is not for this list. */
static const char *take_tag(struct slice *key, unsigned roles)
{
	for (size_t i = 0; i < COUNT_OF(tags); i++) {
		if (!take_prefix(key, tags[i].tag))
			continue;
		if (!(tags[i].roles & (roles ? roles : ROLE_ENVELOPE)))
			return "its tag is about another part of the mail than this list checks";
		if (role_is(tags[i].roles, TRAIT_RECIPIENT) && key->len && key->data[key->len - 1] == '@')
			return "To:user@ means only Sendmail's local domains; write the whole address";
		return NULL;
	}
	if (!tag_length(*key) || slice_starts_with_word(*key, "IPv6:") || is_like_network(*key) ||
	    role_is(roles, TRAIT_ACCOUNT) || consists_of(before_first(*key, ':'), "[0123456789abcdefABCDEF") ||
	    key->data[0] == '/' || key->data[0] == '[')
		return NULL;
	return "of Sendmail's tags, only Connect:, From: and To: name what a list checks";
}

static int emit_rule(struct access_keys *keys, struct slice key, struct slice action, struct slice line,
		     struct sink *sink)
{
	struct network network;

	key = unquote(key);

	const char *misfit = take_tag(&key, sink->roles);

	if (misfit)
		return sink_inert(sink, line, misfit);
	if (slice_starts_with(key, slice_of("!")))
		return sink_skip(sink, line, "a ! before a key has a meaning only with --format pcre, regexp or cidr");
	take_prefix(&key, "IPv6:");
	if (role_type(sink->roles)->kinds & ENTRY_LITERAL)
		return access_keys_emit(keys, key, action, line, sink);
	if (role_is(sink->roles, TRAIT_IP) && postfix_network_parse_start(key, &network))
		return access_keys_emit(keys, slice_of(network_text(&network).text), action, line, sink);
	if (!role_is(sink->roles, TRAIT_IP) && is_ip_address(key) && shape_of(key) != SHAPE_DIGEST)
		return sink_inert(sink, line, "it is an IP address, and this list does not check the client");
	return access_keys_emit(keys, key, action, line, sink);
}

/* Whether a line may start so, whatever kinds of entry the list takes. */
static bool looks_like_key(struct slice word)
{
	return may_be_entry(word) || is_ip_address(unquote(word)) || tag_length(word) || is_regex(word) ||
	       is_glob(word) || slice_is_word(word, "<>");
}

static bool is_key(struct slice word)
{
	return word.len && (word.data[0] == '/' || (!has_char(word, ',') && !has_char(word, ';')));
}

bool is_access_line(struct slice line)
{
	struct slice key = take_key_word(&line);
	struct rule rule;

	if (!is_key(key) || !map_action_is_certain(line))
		return false;
	if (looks_like_key(key))
		return true;
	/* `xyz REJECT` is a rule, but "Spam filter" and "On hold" are titles and "Error 550" an error page. */
	rule_parse(line, &rule);
	bool is_soft = is_one_of(rule.verb, "hold defer") && rule.verb.data[1] < 'a';

	return (is_soft || is_one_of(rule.verb, "reject discard ok relay dunno")) && !has_char(line, '@');
}

static int emit_line(struct access_keys *keys, struct slice line, struct sink *sink)
{
	struct slice action = line, key = take_key_word(&action);

	/* A sentence such as "Spam reject list" must not block a top-level domain. */
	if (!looks_like_key(key) && !map_action_is_certain(action) &&
	    !consists_of(key, "abcdefghijklmnopqrstuvwxyz0123456789-"))
		return sink_skip(sink, line, "it is not a key and an action");
	return emit_rule(keys, key, action, line, sink);
}

int access_line(struct slice line, struct sink *sink)
{
	return emit_line(&(struct access_keys){ .numbers_are_codes = true }, line, sink);
}

static bool is_bare_key(struct slice line)
{
	take_key_word(&line);
	line = trim_blanks(line);
	return !line.len || starts_comment(line);
}

static bool is_bare_number(struct slice action)
{
	return is_number(take_word(&action)) && (!trim_blanks(action).len || starts_comment(trim_blanks(action)));
}

static bool has_action(struct slice line)
{
	struct slice key = take_key_word(&line);

	return is_key(key) && looks_like_key(key) && map_action_parse(line) != MAP_UNKNOWN;
}

/* A HELO name or a login can be any word. */
static bool may_be_rule(struct slice line)
{
	take_key_word(&line);
	return !line.len || has_char(line, '_') || map_action_parse(line) != MAP_UNKNOWN;
}

static int access_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct access *access = parse->state;
	struct sample_cursor cursor = { sample };
	size_t lines = 0, bare = 0, ruled = 0, certain = 0, worded = 0;
	bool after_key = false;

	while (sample_next(&cursor)) {
		struct slice action = cursor.line;
		bool continues = after_key && blank_length(cursor.raw) && map_action_is_certain(cursor.line);
		bool is_certain = continues || is_access_line(cursor.line);

		take_key_word(&action);
		lines += !continues;
		after_key = !continues && is_bare_key(cursor.line);
		bare = bare + after_key - continues;
		certain += is_certain;
		ruled += is_certain || has_action(cursor.line);
		access->is_proven |= is_certain && !is_bare_number(continues ? cursor.line : action);
		worded += is_certain && !is_number(take_word(&action));
	}
	/* A reply code alone proves little, since a note may be a count. */
	if (!chosen && !worded && (!certain || 2 * ruled <= lines - bare))
		return 0;
	access->lists_bare_keys = !chosen && bare > ruled;
	access->keys.first_counts = parse->options->is_map;
	access->keys.numbers_are_codes = !access->is_proven || access->lists_bare_keys;
	parse->first_line =
		sample_skip_titles(sample, takes_any_word(parse->sink.roles) ? may_be_rule : is_access_line);
	sections_follow_titles(&access->sections, sample, parse->first_line, &parse->sink);
	return 1;
}

static int read_rule(struct parse *parse, struct slice line, struct sink *sink)
{
	struct access *access = parse->state;
	struct slice action = line;

	take_key_word(&action);
	if (!action.len || starts_comment(action))
		return access->lists_bare_keys || sink->is_map ? plain_line(line, sink)
							       : sink_skip(sink, line, "it has no action");
	if (!access->lists_bare_keys || map_action_parse(action) != MAP_UNKNOWN || has_char(action, '_'))
		return emit_line(&access->keys, line, sink);
	/* Among bare entries, a number is a weight, and other words are more likely a note than a reason to spare. */
	return consists_of(take_word(&action), "0123456789.-") ? plain_line(line, sink)
							       : sink_skip(sink, line, UNKNOWN_ACTION);
}

/* An indented line that is a whole rule was padded, not continued. */
static bool is_continuation(const struct access *access, struct slice raw, struct slice line)
{
	struct slice above = buf_slice(&access->line.text), rest = line;

	if (!above.len || !blank_length(raw))
		return false;
	if (is_bare_key(above) && map_action_parse(line) != MAP_UNKNOWN)
		return true;
	if (is_access_line(line) || has_action(line))
		return false;
	/* The text of a reply may run on, but nothing follows a bare OK or REJECT unless it is words. */
	take_key_word(&above);
	take_word(&above);
	return !looks_like_key(take_key_word(&rest)) || (!access->lists_bare_keys && trim_blanks(above).len);
}

static int access_next_line(struct parse *parse, struct slice raw)
{
	struct access *access = parse->state;
	struct slice line = trim_blanks(raw);

	if (!line.len || starts_comment(line) || (is_layout(line) && !is_access_line(line)))
		return 0;
	if (access->lists_bare_keys && is_heading(line)) {
		int result = logical_line_end(&access->line, parse, read_rule);

		sections_follow(&access->sections, raw, &parse->sink);
		return result;
	}
	if (!is_continuation(access, raw, line))
		return logical_line_end(&access->line, parse, read_rule) < 0
			       ? -1
			       : logical_line_extend(&access->line, parse, line);

	struct slice above = buf_slice(&access->line.text);

	/* A comment after a key that waits for its action is no part of that. */
	if (is_bare_key(above))
		access->line.text.len = take_key_word(&above).len;
	return logical_line_extend(&access->line, parse, slice_of(" ")) < 0
		       ? -1
		       : logical_line_extend(&access->line, parse, line);
}

static int access_finish(struct parse *parse)
{
	return logical_line_end(&((struct access *)parse->state)->line, parse, read_rule);
}

static void access_close(struct parse *parse)
{
	struct access *access = parse->state;

	buf_free(&access->line.text);
	seen_keys_free(&access->keys.seen);
}

const struct format format_access = {
	sizeof(struct access), access_open, .line = access_next_line, .finish = access_finish, .close = access_close,
};
