#include "tools/loader/entry_action.h"

#include "base/words.h"
#include "blocklist/rule.h"

static struct entry_action shield(const char *cause)
{
	return (struct entry_action){ MARK_EXCEPTED, slice_of(""), cause };
}

struct entry_action entry_action_of(struct slice action, const struct feed_options *options, struct buf *space)
{
	struct entry_action meant = { .rule = slice_of("") };
	struct rule rule;
	const char *cause = rule_parse(action, &rule);

	if (cause)
		return shield(cause);
	bool refuses = rule.action == ACTION_REJECT || rule.action == ACTION_DISCARD;

	if (options->is_map) {
		buf_clear(space);
		meant.was_mended = rule_append(space, &rule);
		meant.rule = buf_slice(space);
		meant.mark = rule.action == ACTION_ACCEPT ? MARK_EXCEPTED : MARK_LISTED;
		/* The mark says these, so they suit a digest too, which has no text to keep a rule in. */
		if (is_one_of(meant.rule, "REJECT DUNNO"))
			meant.rule.len = 0;
	} else if (!refuses && rule.action != ACTION_ACCEPT) {
		return shield("its action is softer than a refusal; load the file with --action map");
	} else {
		meant.mark = (options->allows ? !refuses && rule.is_ok : refuses) ? MARK_LISTED : MARK_EXCEPTED;
	}
	return meant;
}
