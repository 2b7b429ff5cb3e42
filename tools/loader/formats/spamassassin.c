/* SpamAssassin's configuration. Rules, scores and other settings are not entries, and are passed over. */
#include "base/json.h"
#include "base/words.h"
#include "blocklist/mail/classify.h"
#include "blocklist/mail/entry.h"
#include "tools/loader/content/items.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/formats/format.h"
#include "tools/loader/formats/sample.h"

/* A later line may withdraw any entry, so all are held until the file ends. */
#define HELD_MAX (256 * MIB)

struct spamassassin {
	struct buf items, key;
	json_t *withdrawn; /* for each mark and pattern, the last line that withdraws it; negative once that has served
			    */
	size_t depth; /* of `if` blocks */
};

static const char withdrawal[] = "no line above lists what it withdraws";

static enum map_action directive_action(struct slice directive)
{
	if (is_one_of(directive, "blocklist_from blacklist_from blocklist-from blacklist-from"))
		return MAP_REFUSE;
	return is_one_of(directive, "welcomelist_from whitelist_from welcomelist-from whitelist-from") ? MAP_ACCEPT
												       : MAP_UNKNOWN;
}

/* Also those, such as whitelist_auth and blacklist_to, that cannot be honoured. */
static bool is_list_directive(struct slice word)
{
	static const char *const stems[] = { "blocklist", "blacklist", "welcomelist", "whitelist" };

	if (may_be_entry(word))
		return false;
	if (!take_prefix(&word, "un"))
		take_prefix(&word, "def_");
	for (size_t i = 0; i < COUNT_OF(stems); i++)
		if (take_prefix(&word, stems[i]))
			return (take_prefix(&word, "_") || take_prefix(&word, "-")) && !has_char(word, ':') &&
			       !has_char(word, ',') && !has_char(word, ';');
	return false;
}

bool is_spamassassin_line(struct slice line)
{
	return is_list_directive(take_word(&line)) && (has_char(line, '@') || has_char(line, '.'));
}

static int emit_pattern(struct slice pattern, enum map_action meaning, struct sink *sink)
{
	if (!may_be_entry(pattern))
		return sink_skip(sink, pattern, "it is not an address or a pattern for a domain");
	return map_action_emit(meaning, pattern, pattern, sink);
}

int spamassassin_line(struct slice line, struct sink *sink)
{
	struct slice rest = line, directive = take_word(&rest);
	enum map_action meaning = directive_action(directive);

	if (meaning == MAP_UNKNOWN && (is_list_directive(directive) || may_be_entry(directive)))
		return sink_skip(sink, line, "only blocklist_from and welcomelist_from lines are read");
	if (slice_is_word(directive, "include"))
		return sink_skip(sink, line, "the file that it includes is not read; load that too");
	if (meaning == MAP_UNKNOWN)
		return is_filler(line) && !is_layout(line) ? sink_skip(sink, line, "it is not a setting") : 0;
	rest = before_first(rest, '#');
	for (struct slice word, pattern; (word = take_word(&rest)).len;)
		while (slice_next_word(&word, ",;", &pattern))
			if (emit_pattern(unquote(pattern), meaning, sink) < 0)
				return -1;
	return 0;
}

static int spamassassin_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct sample_cursor cursor = { sample };
	size_t directives = 0, entries = 0;

	while (sample_next(&cursor)) {
		directives += is_spamassassin_line(cursor.line);
		entries += may_be_entry(take_word(&cursor.line));
	}
	return chosen || directives > entries;
}

static const char *key_of(struct spamassassin *state, const struct feed_item *item)
{
	buf_clear(&state->key);
	buf_append_char(&state->key, (char)('0' + item->state));
	for (size_t i = 0; i < item->text.len; i++)
		buf_append_char(&state->key, ascii_lower(item->text.data[i]));
	return buf_string(&state->key);
}

static int hold(void *context, const struct feed_item *item, struct error *err)
{
	struct spamassassin *state = context;

	if (state->items.len > HELD_MAX)
		return error_set(
			err,
			"the entries take more than %s, the limit for SpamAssassin's format; make them a plain list",
			format_size(HELD_MAX).text);
	return items_keep(&state->items, item, err);
}

static int withdraw(void *context, const struct feed_item *item, struct error *err)
{
	struct spamassassin *state = context;
	struct feed_item note = *item;

	if (item->skipped)
		return hold(state, item, err);
	if ((!state->withdrawn && !(state->withdrawn = json_object())) ||
	    json_object_set_new_nocheck(state->withdrawn, key_of(state, item), json_integer((json_int_t)item->line)) <
		    0)
		return error_no_memory(err);
	note.skipped = withdrawal;
	return hold(state, &note, err);
}

static int spamassassin_next_line(struct parse *parse, struct slice line)
{
	struct spamassassin *state = parse->state;
	struct slice rest = line = trim_blanks(line), directive = take_word(&rest);
	struct sink sink = parse->sink;

	sink.visit = hold;
	sink.context = state;
	if (starts_comment(line))
		return 0;
	state->depth += is_one_of(directive, "if ifplugin");
	state->depth -= state->depth && slice_is_word(directive, "endif");
	if (state->depth && is_list_directive(directive))
		return sink_skip(&sink, line, "it is inside an if block, which may not apply");
	if (take_prefix(&directive, "un") && directive_action(directive) != MAP_UNKNOWN) {
		sink.visit = withdraw;
		take_prefix(&line, "un");
	}
	return spamassassin_line(line, &sink);
}

static int spamassassin_finish(struct parse *parse)
{
	struct spamassassin *state = parse->state;
	struct slice rest = buf_slice(&state->items);

	for (struct feed_item item; items_take(&rest, &item);) {
		json_t *last = state->withdrawn ? json_object_get(state->withdrawn, key_of(state, &item)) : NULL;
		json_int_t line = json_integer_value(last);

		if (!item.skipped && item.line < (uint64_t)llabs(line))
			json_integer_set(last, -llabs(line));
		else if ((item.skipped != withdrawal || line > 0) &&
			 parse->sink.visit(parse->sink.context, &item, parse->sink.err) < 0)
			return -1;
	}
	return buf_check(&state->key, parse->sink.err);
}

static void spamassassin_close(struct parse *parse)
{
	struct spamassassin *state = parse->state;

	buf_free(&state->items);
	buf_free(&state->key);
	json_decref(state->withdrawn);
}

const struct format format_spamassassin = {
	sizeof(struct spamassassin),   spamassassin_open,           .line = spamassassin_next_line,
	.finish = spamassassin_finish, .close = spamassassin_close,
};
