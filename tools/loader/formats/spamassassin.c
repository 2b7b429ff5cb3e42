/* SpamAssassin's configuration. Rules, scores and other settings are not entries, and are passed over. */
#include "base/words.h"
#include "blocklist/address/classify.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/content/sample.h"
#include "tools/loader/formats/format.h"

static enum map_action directive_action(struct slice directive)
{
	if (is_one_of(directive, "blocklist_from blacklist_from"))
		return MAP_REFUSE;
	return is_one_of(directive, "welcomelist_from whitelist_from") ? MAP_ACCEPT : MAP_UNKNOWN;
}

/* Also those, such as whitelist_auth, unblacklist_from and blacklist_to, that cannot be honoured. */
static bool is_list_directive(struct slice word)
{
	static const char *const stems[] = { "blocklist_", "blacklist_", "welcomelist_", "whitelist_" };

	if (may_be_entry(word))
		return false;
	if (!take_prefix(&word, "un"))
		take_prefix(&word, "def_");
	for (size_t i = 0; i < COUNT_OF(stems); i++)
		if (slice_starts_with_word(word, stems[i]))
			return !has_char(word, ',') && !has_char(word, ';');
	return false;
}

bool is_spamassassin_line(struct slice line)
{
	return is_list_directive(take_word(&line)) && (has_char(line, '@') || has_char(line, '.'));
}

static int emit_pattern(struct slice pattern, enum map_action meaning, struct sink *sink)
{
	if (has_char(pattern, '?'))
		return sink_skip(sink, pattern, "its wildcard fits no kind of entry");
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
	if (meaning == MAP_UNKNOWN)
		return 0;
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

static int spamassassin_next_line(struct parse *parse, struct slice line)
{
	line = trim_blanks(line);
	return starts_comment(line) ? 0 : spamassassin_line(line, &parse->sink);
}

const struct format format_spamassassin = { 0, spamassassin_open, .line = spamassassin_next_line };
