#include "tools/loader/content/map_action.h"

#include "base/words.h"

static const struct {
	const char *words;
	enum map_action meaning;
} actions[] = {
	{ "reject discard error", MAP_REFUSE },
	{ "ok relay permit", MAP_ACCEPT },
	{ "dunno skip", MAP_PASS },
	{ "hold defer defer_if_permit defer_if_reject warn info filter prepend redirect bcc quarantine friend hater",
	  MAP_SOFT },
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
static enum map_action code_action(struct slice word)
{
	bool is_code =
		(word.len == 3 && is_number(word)) || (word.len >= 5 && word.data[1] == '.' && word.data[3] == '.' &&
						       word.len <= 7 && consists_of(word, "0123456789."));

	if (!is_code || (word.data[0] != '4' && word.data[0] != '5'))
		return MAP_UNKNOWN;
	return word.data[0] == '5' ? MAP_REFUSE : MAP_SOFT;
}

enum map_action map_action_parse(struct slice action)
{
	if (starts_comment(trim_blanks(action)))
		return MAP_UNKNOWN;
	struct slice verb = take_verb(&action);

	if (slice_is_word(verb, "error") && code_action(take_verb(&action)) == MAP_SOFT)
		return MAP_SOFT;
	for (size_t i = 0; i < COUNT_OF(actions); i++)
		if (is_one_of(verb, actions[i].words))
			return actions[i].meaning;
	return code_action(verb);
}

bool map_action_is_certain(struct slice action)
{
	if (map_action_parse(action) == MAP_UNKNOWN)
		return false;
	struct slice verb = take_verb(&action);

	action = trim_blanks(action);
	if (code_action(verb) != MAP_UNKNOWN)
		return code_action(take_verb(&action)) != MAP_UNKNOWN ||
		       is_one_of(verb, "421 450 451 452 521 550 551 553 554");
	return !action.len || starts_comment(action) || consists_of(verb, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
}

int map_action_emit(enum map_action meaning, struct slice entry, struct slice shown, struct sink *sink)
{
	/* A line's own action counts, whatever heading it stands under. */
	struct sink direct = *sink;

	direct.excepts = false;
	if (meaning == MAP_UNKNOWN)
		return sink_shield(sink, entry, shown, UNKNOWN_ACTION);
	if (meaning == MAP_SOFT)
		return sink_shield(sink, entry, shown,
				   "its action is softer than a refusal; give it a list of its own");
	return sink_entry(&direct, entry, map_action_mark(meaning, sink->allows));
}
