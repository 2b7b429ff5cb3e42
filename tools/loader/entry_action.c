#include "tools/loader/entry_action.h"

#include "base/words.h"
#include "tools/loader/content/map_action.h"

static struct entry_action shield(const char *cause)
{
	return (struct entry_action){ KEY_EXCEPTED, slice_of(""), cause };
}

struct entry_action entry_action_of(struct slice action, const struct feed_options *options, struct buf *space)
{
	struct entry_action meant = { .rule = slice_of("") };
	struct rule rule;
	const char *cause = rule_parse(action, &rule);

	if (options->by_name && options->is_map && (options->is_table || (cause && rule_suits_postfix(action)))) {
		buf_clear(space);
		for (size_t i = 0; i < action.len; i++)
			buf_append_char(space, (char)((uint8_t)action.data[i] < ' ' ? ' ' : action.data[i]));
		rule_parse_as_postfix(action, &rule);
		return (struct entry_action){ rule.action == ACTION_ACCEPT ? KEY_EXCEPTED : KEY_LISTED,
					      buf_slice(space) };
	}
	if (cause)
		return shield(cause);
	if (options->is_map) {
		buf_clear(space);
		meant.was_mended = rule_append(space, &rule);
		meant.rule = buf_slice(space);
		meant.state = rule.action == ACTION_ACCEPT ? KEY_EXCEPTED : KEY_LISTED;
		/* The state says these, so they suit a digest too, which has no text to keep a rule in. */
		if (is_one_of(meant.rule, "REJECT DUNNO"))
			meant.rule.len = 0;
	} else if (map_action_of(&rule) == MAP_SOFT) {
		return shield(SOFT_ACTION);
	} else {
		meant.state = map_action_state(map_action_of(&rule), options->allows);
	}
	return meant;
}
