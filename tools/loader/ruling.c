#include "tools/loader/ruling.h"

#include "base/words.h"
#include "blocklist/rule.h"

static struct ruling shield(const char *cause)
{
	return (struct ruling){ MARK_EXCEPTED, slice_of(""), cause };
}

struct ruling ruling_of(struct slice action, const struct feed_options *options, struct buf *space)
{
	struct ruling ruling = { .rule = slice_of("") };
	struct rule rule;
	const char *cause = rule_parse(action, &rule);

	if (cause)
		return shield(cause);
	bool refuses = rule.action == ACTION_REJECT || rule.action == ACTION_DISCARD;

	if (options->is_map) {
		buf_clear(space);
		ruling.was_mended = rule_append(space, &rule);
		ruling.rule = buf_slice(space);
		ruling.mark = rule.action == ACTION_ACCEPT ? MARK_EXCEPTED : MARK_LISTED;
		/* The mark says these, so they suit a digest too, which has no text to keep a rule in. */
		if (is_one_of(ruling.rule, "REJECT DUNNO"))
			ruling.rule.len = 0;
	} else if (!refuses && rule.action != ACTION_ACCEPT) {
		return shield("its action is softer than a refusal; load the file with --action map");
	} else {
		ruling.mark = (options->allows ? !refuses && rule.is_ok : refuses) ? MARK_LISTED : MARK_EXCEPTED;
	}
	return ruling;
}
