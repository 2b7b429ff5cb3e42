#include "tools/loader/content/map_action.h"

#include "base/words.h"

enum map_action map_action_parse(struct slice action)
{
	struct rule rule;

	if (rule_parse(action, &rule))
		return is_one_of(
			       rule.verb,
			       "defer_if_permit defer_if_reject filter prepend redirect bcc quarantine friend hater") &&
				       rule.verb.len
			       ? MAP_SOFT
			       : MAP_UNKNOWN;
	/* A number alone means OK only in what is known to be an access map. Elsewhere it is a code, or a note. */
	if (rule.is_ok && is_number(rule.verb))
		return rule.verb.len != 3         ? MAP_UNKNOWN
		       : rule.verb.data[0] == '5' ? MAP_REFUSE
		       : rule.verb.data[0] == '4' ? MAP_SOFT
						  : MAP_UNKNOWN;
	return map_action_of(&rule);
}

enum map_action map_action_of(const struct rule *rule)
{
	if (rule->action == ACTION_ACCEPT)
		return rule->is_ok ? MAP_ACCEPT : MAP_PASS;
	return rule->action == ACTION_REJECT || rule->action == ACTION_DISCARD ? MAP_REFUSE : MAP_SOFT;
}

bool map_action_is_certain(struct slice action)
{
	struct rule rule;

	if (map_action_parse(action) == MAP_UNKNOWN)
		return false;
	rule_parse(action, &rule);
	if (ascii_is_digit(rule.verb.data[0]))
		return (rule.code[0] && rule.status[0]) || is_one_of(rule.verb, "421 450 451 452 521 550 551 553 554");

	struct slice rest = trim_blanks(slice_make(
		rule.verb.data + rule.verb.len, (size_t)(action.data + action.len - rule.verb.data) - rule.verb.len));

	return !rest.len || starts_comment(rest) || consists_of(rest, "\"") ||
	       consists_of(rule.verb, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
}

int map_action_emit(enum map_action meaning, struct slice entry, struct slice shown, struct sink *sink)
{
	/* A line's own action counts, whatever heading it stands under. */
	struct sink direct = *sink;

	direct.excepts = false;
	if (meaning == MAP_UNKNOWN)
		return sink_shield(sink, entry, shown, UNKNOWN_ACTION);
	if (meaning == MAP_SOFT)
		return sink_shield(sink, entry, shown, SOFT_ACTION);
	return sink_entry(&direct, entry, map_action_state(meaning, sink->allows));
}
