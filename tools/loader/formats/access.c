/* Postfix and Sendmail access maps: a key and an action, which may go on over indented lines. */
#include "base/words.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/content/sample.h"
#include "tools/loader/content/sections.h"
#include "tools/loader/formats/format.h"

#define LABEL_MAX 63

struct access {
	bool lists_bare_keys; /* most lines have no action: a plain list with some lines of a map */
	bool is_proven; /* some line has an action other than a bare number */
	struct sections sections; /* for the bare keys */
	bool can_continue, has_text; /* of the rule above */
	struct buf key; /* one that waits for its action on the next line */
	uint64_t key_line;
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

/* To an MTA, a single label stands for itself and for everything under it. */
static int emit_label(char *dotted, size_t len, enum map_action meaning, struct slice shown, struct sink *sink)
{
	if (map_action_emit(meaning, slice_make(dotted, len), shown, sink) < 0)
		return -1;
	dotted[0] = '@';
	return sink_uncounted(sink, slice_make(dotted, len), map_action_mark(meaning, sink->allows));
}

static int emit_rule(struct slice key, enum map_action meaning, struct slice shown, struct sink *sink)
{
	char dotted[LABEL_MAX + 2] = ".";

	key = unquote(key);
	if (slice_starts_with_word(key, "From:"))
		key = slice_skip(key, tag_length(key));
	if (is_ip_address(key) && shape_of(key) != SHAPE_DIGEST)
		return sink_skip(sink, shown, "it is an IP address, and lists hold addresses and domains");
	if (key.len && (key.data[0] == '/' || key.data[0] == '!'))
		return sink_skip(sink, shown, "it is a regular expression");
	if (tag_length(key))
		return sink_skip(sink, shown, "of Sendmail's tags only From: is about senders");
	if (key.len && key.len <= LABEL_MAX && !has_char(key, '.') && !may_be_entry(key) && !is_filler(key)) {
		memcpy(dotted + 1, key.data, key.len);
		return emit_label(dotted, key.len + 1, meaning, shown, sink);
	}
	return map_action_emit(meaning, key, shown, sink);
}

static bool is_key(struct slice word)
{
	return word.len && !has_char(word, ',') && !has_char(word, ';');
}

bool is_access_line(struct slice line)
{
	struct slice key = take_quoted_word(&line);

	if (!is_key(key) || !map_action_is_certain(line))
		return false;
	if (may_be_entry(key) || is_ip_address(key) || tag_length(key))
		return true;
	/* `xyz REJECT` is a rule, but "Spam filter" is a title and "Error 550" an error page. */
	return is_one_of(take_word(&line), "reject discard ok relay dunno") && !has_char(line, '@');
}

int access_line(struct slice line, struct sink *sink)
{
	struct slice action = line, key = take_quoted_word(&action);

	/* A sentence such as "Spam reject list" must not block a top-level domain. */
	if (!may_be_entry(key) && !is_ip_address(key) && !tag_length(key) && !map_action_is_certain(action) &&
	    !consists_of(key, "abcdefghijklmnopqrstuvwxyz0123456789-"))
		return sink_skip(sink, line, "it is not a key and an action");
	return emit_rule(key, map_action_parse(action), line, sink);
}

static bool is_bare_key(struct slice line)
{
	take_quoted_word(&line);
	line = trim_blanks(line);
	return !line.len || starts_comment(line);
}

static bool is_bare_number(struct slice action)
{
	return is_number(take_word(&action)) && (!trim_blanks(action).len || starts_comment(trim_blanks(action)));
}

static bool has_action(struct slice line)
{
	struct slice key = take_quoted_word(&line);

	return is_key(key) && may_be_entry(key) && map_action_parse(line) != MAP_UNKNOWN;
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

		take_quoted_word(&action);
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
	parse->first_line = sample_skip_titles(sample, is_access_line);
	sections_follow_titles(&access->sections, sample, parse->first_line, &parse->sink);
	return 1;
}

/* Postfix takes any number that stands alone for OK. */
static enum map_action action_in(const struct access *access, struct slice action)
{
	return access->is_proven && !access->lists_bare_keys && is_bare_number(action) ? MAP_ACCEPT
										       : map_action_parse(action);
}

static int read_rule(const struct access *access, struct slice line, struct sink *sink)
{
	struct slice action = line, key = take_quoted_word(&action);

	if (action_in(access, action) != map_action_parse(action) && (may_be_entry(key) || tag_length(key)))
		return emit_rule(key, MAP_ACCEPT, line, sink);
	if (!access->lists_bare_keys || map_action_parse(action) != MAP_UNKNOWN || has_char(action, '_'))
		return access_line(line, sink);
	/* Among bare entries, a number is a weight, and other words are more likely a note than a reason to spare. */
	return consists_of(take_word(&action), "0123456789.-") ? plain_line(line, sink)
							       : sink_skip(sink, line, UNKNOWN_ACTION);
}

/* Settles the key that waits, with the action from the line below it or with none. */
static int settle_key(struct parse *parse, const struct slice *action)
{
	struct access *access = parse->state;
	struct slice line = buf_slice(&access->key), rest = line;
	struct sink sink = parse->sink;

	if (!line.len)
		return 0;
	sink.line = access->key_line;
	buf_clear(&access->key);
	if (action)
		return emit_rule(take_quoted_word(&rest), action_in(access, *action), line, &sink);
	return access->lists_bare_keys ? plain_line(line, &sink) : sink_skip(&sink, line, "it has no action");
}

/* An indented line that is a whole rule was padded, not continued. */
static bool is_continuation(const struct access *access, struct slice raw, struct slice line)
{
	if (!access->can_continue || !blank_length(raw))
		return false;
	if (access->key.len && map_action_parse(line) != MAP_UNKNOWN)
		return true;
	if (is_access_line(line) || has_action(line))
		return false;
	return !may_be_entry(take_quoted_word(&line)) || (!access->lists_bare_keys && !access->key.len);
}

/* The text of a reply may run on, but nothing follows a bare OK or REJECT unless it is words. */
static bool takes_text(struct slice line)
{
	take_quoted_word(&line);
	take_word(&line);
	return trim_blanks(line).len;
}

static int access_next_line(struct parse *parse, struct slice raw)
{
	struct access *access = parse->state;
	struct slice line = trim_blanks(raw), rest = line;

	if (!line.len || starts_comment(line) || is_layout(line))
		return 0;
	if (access->lists_bare_keys && is_heading(line)) {
		int result = settle_key(parse, NULL);

		sections_follow(&access->sections, raw, &parse->sink);
		return result;
	}
	if (is_continuation(access, raw, line) && (access->has_text || !may_be_entry(take_quoted_word(&rest)))) {
		access->has_text = true;
		return settle_key(parse, &line);
	}
	if (settle_key(parse, NULL) < 0)
		return -1;
	access->can_continue = true;
	access->has_text = takes_text(line);
	if (!is_bare_key(line))
		return read_rule(access, line, &parse->sink);
	access->key_line = parse->sink.line;
	buf_append_slice(&access->key, line);
	return buf_check(&access->key, parse->sink.err);
}

static int access_finish(struct parse *parse)
{
	return settle_key(parse, NULL);
}

static void access_close(struct parse *parse)
{
	buf_free(&((struct access *)parse->state)->key);
}

const struct format format_access = {
	sizeof(struct access), access_open, .line = access_next_line, .finish = access_finish, .close = access_close,
};
