#include "tools/feed/content/ruling.h"

#include "tools/feed/content/shape.h"
#include "tools/feed/words.h"

static const struct {
	const char *words;
	enum ruling ruling;
} actions[] = {
	{ "reject discard error", RULING_REFUSE },
	{ "ok relay", RULING_ACCEPT },
	{ "dunno skip", RULING_PASS },
	{ "hold defer defer_if_permit defer_if_reject warn info filter prepend redirect bcc quarantine friend hater",
	  RULING_SOFT },
};

/* The first word, without the quotes and colons that Sendmail puts around it. */
static struct slice take_verb(struct slice *rest)
{
	struct slice verb = slice_of("");

	*rest = trim_blanks(*rest);
	if (!slice_next_word(rest, " \t\":,;#", &verb))
		return verb;
	return take_word(&verb);
}

/* 550 or 5.7.1 */
static enum ruling code_ruling(struct slice word)
{
	bool is_code =
		(word.len == 3 && is_number(word)) || (word.len >= 5 && word.data[1] == '.' && word.data[3] == '.' &&
						       word.len <= 7 && consists_of(word, "0123456789."));

	if (!is_code || (word.data[0] != '4' && word.data[0] != '5'))
		return RULING_UNKNOWN;
	return word.data[0] == '5' ? RULING_REFUSE : RULING_SOFT;
}

enum ruling ruling_parse(struct slice action)
{
	if (starts_comment(trim_blanks(action)))
		return RULING_UNKNOWN;
	struct slice verb = take_verb(&action);

	if (slice_is_word(verb, "error") && code_ruling(take_verb(&action)) == RULING_SOFT)
		return RULING_SOFT;
	for (size_t i = 0; i < COUNT_OF(actions); i++)
		if (is_one_of(verb, actions[i].words))
			return actions[i].ruling;
	return code_ruling(verb);
}

bool ruling_is_certain(struct slice action)
{
	if (ruling_parse(action) == RULING_UNKNOWN)
		return false;
	struct slice verb = take_verb(&action);

	action = trim_blanks(action);
	if (code_ruling(verb) != RULING_UNKNOWN)
		return code_ruling(take_verb(&action)) != RULING_UNKNOWN ||
		       is_one_of(verb, "421 450 451 452 521 550 551 553 554");
	return !action.len || starts_comment(action) || consists_of(verb, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
}

bool says_allowed(struct slice word)
{
	return word.len && (ascii_lower(word.data[0]) == 'a' || ascii_lower(word.data[0]) == 'w') &&
	       is_one_of(word, "allow allowed allowlist whitelist whitelisted welcomelist");
}

int ruling_emit(enum ruling ruling, struct slice entry, struct slice shown, struct sink *sink)
{
	if (ruling == RULING_UNKNOWN)
		return sink_skip(sink, shown, "its action is not REJECT, DISCARD, 5xx, OK, DUNNO, RELAY or SKIP");
	if (ruling == RULING_SOFT)
		return sink_skip(sink, shown, "its action is softer than a refusal; give it a list of its own");
	return sink_entry(sink, entry,
			  ruling == (sink->allows ? RULING_ACCEPT : RULING_REFUSE) ? MARK_LISTED : MARK_EXCEPTED);
}
