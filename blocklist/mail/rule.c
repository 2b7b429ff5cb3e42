#include "blocklist/mail/rule.h"

#include "base/text.h"
#include "base/words.h"

static const char *const words[ACTIONS] = {
	[ACTION_ACCEPT] = "DUNNO SKIP", [ACTION_LOG] = "WARN INFO",  [ACTION_TAG] = "PREPEND",
	[ACTION_QUARANTINE] = "HOLD",   [ACTION_TEMPFAIL] = "DEFER", [ACTION_DISCARD] = "DISCARD",
	[ACTION_REJECT] = "REJECT",     [ACTION_ALLOW] = "",
};

static bool is_code(struct slice word)
{
	return word.len == 3 && is_number(word) && ascii_is_among(word.data[0], "45");
}

/* Such as 5.7.1. */
static bool is_status(struct slice word)
{
	struct slice rest = slice_skip(word, smaller(word.len, 2));
	struct slice subject = before_first(rest, '.'), detail = after_last(rest, '.');

	return word.len >= 5 && ascii_is_among(word.data[0], "245") && word.data[1] == '.' && is_number(subject) &&
	       is_number(detail) && subject.len <= 3 && detail.len <= 3 && subject.len + 1 + detail.len == rest.len;
}

/* Takes the first word into `out` if it is of that sort. Sendmail may end it with a colon. */
static void take_if(struct slice *text, bool (*is_sort)(struct slice), char *out, size_t size)
{
	struct slice rest = *text, word;

	if (!slice_next_word(&rest, " \t:", &word) || word.data != text->data || !is_sort(word))
		return;
	slice_copy(word, out, size);
	*text = slice_skip(*text, word.len);
	take_prefix(text, ":");
	*text = slice_trim(*text);
}

static void read_refusal(struct slice text, struct rule *rule, bool has_code)
{
	take_if(&text, is_status, rule->status, sizeof(rule->status));
	if (has_code) {
		text = unquote(text);
		take_if(&text, is_code, rule->code, sizeof(rule->code));
		take_if(&text, is_status, rule->status, sizeof(rule->status));
		rule->action = (rule->code[0] ? rule->code : rule->status)[0] == '4' ? ACTION_TEMPFAIL : ACTION_REJECT;
	}
	if (rule->status[0])
		rule->status[0] = rule->action == ACTION_TEMPFAIL ? '4' : '5';
	rule->text = text;
}

static bool is_header(struct slice text)
{
	struct slice name = before_first(text, ':');

	if (name.len > 100)
		return false;
	while (name.len && ascii_is_among(name.data[name.len - 1], " \t"))
		name.len--;
	for (size_t i = 0; i < name.len; i++)
		if ((uint8_t)name.data[i] <= ' ' || (uint8_t)name.data[i] > '~')
			return false;
	return name.len && has_char(text, ':');
}

/* The first word, without the punctuation that people and Sendmail put after it. */
static struct slice take_verb(struct slice *rest)
{
	struct slice verb = take_word(rest);
	size_t len = 0;

	while (len < verb.len && !ascii_is_among(verb.data[len], "\":,;#"))
		len++;
	len += len < verb.len && verb.data[len] != '#';
	*rest = trim_blanks(slice_make(verb.data + len, rest->len + verb.len - len));
	return slice_make(verb.data, len - (len && ascii_is_among(verb.data[len - 1], "\":,;")));
}

const char *rule_parse(struct slice text, struct rule *rule_r)
{
	struct slice rest = text = unquote(trim_blanks(text));

	*rule_r = (struct rule){ .text = slice_of(""), .verb = take_verb(&rest) };

	struct slice word = rule_r->verb;
	/* What follows a reply code is its text, as in "550 #5.1.0 Address rejected". */
	bool is_alone = !rest.len || (starts_comment(rest) && !is_code(word));

	if (!text.len)
		return "no action";
	rule_r->is_ok = is_one_of(word, "OK RELAY") || (is_alone && (slice_is_word(word, "permit") || is_number(word)));
	if (rule_r->is_ok)
		return NULL;
	if (is_code(word) || (is_status(word) && word.data[0] != '2') || slice_is_word(word, "ERROR")) {
		read_refusal(unquote(slice_is_word(word, "ERROR") ? rest : text), rule_r, true);
		return NULL;
	}
	while (!word.len || !is_one_of(word, words[rule_r->action]))
		if (++rule_r->action == ACTION_ALLOW)
			return "an action that a milter cannot take";
	if (rule_r->action == ACTION_REJECT || rule_r->action == ACTION_TEMPFAIL)
		read_refusal(rest, rule_r, false);
	else if (rule_r->action != ACTION_ACCEPT)
		rule_r->text = rest;
	return rule_r->action == ACTION_TAG && !is_header(rest) ? "PREPEND without a header, such as X-Note: text"
								: NULL;
}

void rule_parse_as_postfix(struct slice text, struct rule *rule_r)
{
	static const char *const verbs[ACTION_ALLOW] = {
		[ACTION_ACCEPT] = "DUNNO OK RELAY",
		[ACTION_LOG] = "WARN INFO FILTER REDIRECT BCC DEFER_IF_REJECT",
		[ACTION_TAG] = "PREPEND",
		[ACTION_QUARANTINE] = "HOLD",
		[ACTION_TEMPFAIL] = "DEFER DEFER_IF_PERMIT",
		[ACTION_DISCARD] = "DISCARD",
		[ACTION_REJECT] = "REJECT",
	};
	struct slice verb = before_first(before_first(text, ' '), '\t');

	*rule_r = (struct rule){ .verb = verb, .text = slice_trim(slice_skip(text, verb.len)) };
	rule_r->is_ok = (verb.len && is_one_of(verb, "OK RELAY")) || is_number(text) || slice_is_word(text, "permit");
	if (rule_r->is_ok || !verb.len)
		return;
	while (rule_r->action < ACTION_ALLOW && !is_one_of(verb, verbs[rule_r->action]))
		rule_r->action++;
	if (is_code(verb) && rule_r->text.len)
		rule_r->action = verb.data[0] == '4' ? ACTION_TEMPFAIL : ACTION_REJECT;
	if ((rule_r->is_restriction = rule_r->action == ACTION_ALLOW))
		rule_r->action = ACTION_LOG;
}

bool rule_suits_postfix(struct slice text)
{
	struct rule rule;

	rule_parse_as_postfix(text, &rule);
	return text.len && text.len <= REPLY_WORDS_MAX && text_is_printable(text) && rule.action != ACTION_TAG &&
	       (!rule.is_restriction || (text.data[0] >= 'a' && text.data[0] <= 'z'));
}

bool rule_has_group(struct slice text)
{
	for (size_t i = 0; i + 1 < text.len; i++)
		if (text.data[i] == '$' && text.data[++i] != '$')
			return true;
	return false;
}

bool rule_append(struct buf *out, const struct rule *rule)
{
	struct slice word = before_first(slice_of(rule->is_ok ? "OK" : words[rule->action]), ' ');
	size_t start = out->len, kept = 0;
	bool changed = false;

	buf_append_slice(out, rule->code[0] ? slice_of(rule->code) : word);
	if (rule->status[0])
		buf_printf(out, " %s", rule->status);
	for (size_t i = 0; i < rule->text.len; i++) {
		uint8_t c = rule->text.data[i] == '\t' ? ' ' : (uint8_t)rule->text.data[i];
		bool printable = c >= ' ' && c <= '~';

		changed |= !printable || kept == REPLY_WORDS_MAX;
		/* One mark stands for a whole character of UTF-8. */
		if (kept == REPLY_WORDS_MAX || (i && (c & 0xc0) == 0x80 && (rule->text.data[i - 1] & 0x80)))
			continue;
		buf_append_string(out, kept++ ? "" : " ");
		buf_append_char(out, (char)(printable ? c : '?'));
	}
	/* A code alone would be read as a number, which means OK. */
	if (rule->code[0] && out->len == start + strlen(rule->code))
		buf_printf(out, " %c.7.1", rule->code[0]);
	return changed;
}
