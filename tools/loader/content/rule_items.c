#include "tools/loader/content/rule_items.h"

#include "base/words.h"
#include "blocklist/mail/regex.h"

static int sink_encoded(struct sink *sink, enum item_form form, const struct pattern_line *line, bool counted)
{
	AUTO(buf_free) struct buf text = { 0 };

	pattern_line_append(&text, line);
	/* A tab would end its field. Another blank means the same, since no address or name has either. */
	for (size_t i = 1; i < text.len && i <= line->shown.len + 1 + line->regex.len; i++)
		if (text.data[i] == '\t' && i != line->shown.len + 1)
			text.data[i] = i <= line->shown.len ? ' ' : '\v';
	const struct feed_item item = { buf_slice(&text), sink->line, KEY_LISTED, .uncounted = !counted, .form = form };

	return buf_check(&text, sink->err) < 0 ? -1 : sink->visit(sink->context, &item, sink->err);
}

int sink_rule(struct sink *sink, struct slice entry, struct slice action, bool counted)
{
	return sink_encoded(sink, ITEM_RULE, &(struct pattern_line){ PATTERN_MATCH, entry, slice_of(""), action },
			    counted);
}

int sink_pattern(struct sink *sink, const struct pattern_line *line)
{
	return sink_encoded(sink, ITEM_PATTERN, line, line->op == PATTERN_MATCH || line->op == PATTERN_MISMATCH);
}

int sink_traits(struct sink *sink, const struct feed_traits *traits)
{
	const struct feed_item item = { slice_make(traits, sizeof(*traits)), sink->line, .form = ITEM_TRAITS };

	return sink->visit(sink->context, &item, sink->err);
}

int sink_inert(struct sink *sink, struct slice text, const char *cause)
{
	return sink->visit(sink->context, &(struct feed_item){ text, sink->line, KEY_LISTED, cause, .inert = true },
			   sink->err);
}

struct pattern_line rule_item_line(const struct feed_item *item)
{
	struct pattern_line line = { PATTERN_MATCH, item->text, slice_of(""), slice_of("") };
	struct slice rest = item->text;

	if (item->form == ITEM_RULE || item->form == ITEM_PATTERN)
		pattern_line_take(&rest, &line);
	return line;
}

enum regex_fitness regex_examine(struct slice regex, unsigned *groups_r, struct phrases *phrases, const char **cause_r)
{
	PCRE2_SIZE offset;
	struct error err;
	uint32_t groups = 0;
	int code;
	pcre2_code *compiled = regex_compile(regex, &err);

	*cause_r = compiled ? NULL : phrases_keep(phrases, err.text);
	/* Postfix compiles it with none of this product's limits. */
	if (!compiled && !(compiled = pcre2_compile((PCRE2_SPTR)regex.data, regex.len, 0, &code, &offset, NULL)))
		return code == PCRE2_ERROR_PATTERN_TOO_LARGE ? REGEX_TOO_LARGE : REGEX_FAULTY;
	pcre2_pattern_info(compiled, PCRE2_INFO_CAPTURECOUNT, &groups);
	pcre2_code_free(compiled);
	*groups_r = groups;
	return *cause_r ? REGEX_TOO_LARGE : REGEX_SOUND;
}

size_t enclosed_length(struct slice text, char closer)
{
	size_t limit = text.len <= ENTRY_MAX ? text.len : ENTRY_MAX + 1;

	/* A line of nothing but openers would otherwise be walked hundreds of times. */
	if (!memchr(text.data + 1, closer, limit - 1))
		return 1;
	for (size_t i = 1; i < limit; i++) {
		if (text.data[i] == closer)
			return i + 1;
		i += text.data[i] == '\\';
	}
	return 1;
}

bool is_regex(struct slice text)
{
	return text.len > 2 && text.data[0] == '/' && text.data[1] != '/';
}

struct slice take_key_word(struct slice *line)
{
	struct slice text = trim_blanks(*line);
	size_t len = slice_starts_with(text, slice_of("!"));

	if (is_regex(slice_skip(text, len)))
		for (len++; len < text.len && text.data[len] != '/';)
			len += text.data[len] == '\\' ? 2 : 1;
	len = len < text.len && text.data[len] == '/' ? len : 0;
	for (; len < text.len && !blank_length(slice_skip(text, len)); len++)
		if (text.data[len] == '"')
			len += enclosed_length(slice_skip(text, len), '"') - 1;
	*line = trim_blanks(slice_skip(text, len));
	return slice_make(text.data, len);
}

bool is_glob(struct slice word)
{
	return (has_char(word, '*') || has_char(word, '?')) && !is_filler(word) && !has_char(word, '/') &&
	       !has_char(word, ' ') && !slice_starts_with_word(word, "**");
}

bool is_label(struct slice word)
{
	for (size_t i = 0; i < word.len; i++)
		if (!ascii_is_letter(word.data[i]) && !ascii_is_digit(word.data[i]) &&
		    !ascii_is_among(word.data[i], "-_") && !(word.data[i] & 0x80))
			return false;
	return word.len && word.len <= LABEL_MAX;
}
