#include "tools/loader/formats/access_keys.h"

#include "base/words.h"
#include "blocklist/mail/classify.h"
#include "blocklist/mail/role.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/content/rule_items.h"

/* Returns 1 if no earlier line had the entry, 0 if one had or the line was skipped, -1 on error. */
static int note_key(struct access_keys *keys, struct slice text, const struct slice *line, struct sink *sink)
{
	unsigned kinds = role_type(sink->roles)->kinds;
	struct entry entry;

	if (keys->is_literal)
		kinds &= ~(unsigned)(ENTRY_PATTERNS | ENTRY_ANY);
	const char *cause = entry_parse_for(text, kinds, &entry);

	/* Of a pattern, the cause is no constant. It is found again, and reported, where the entry is stored. */
	if (cause)
		return !keys->is_literal ? 1 : line ? sink_skip(sink, *line, cause) : 0;
	int is_new = seen_keys_add(&keys->seen, entry_slice(&entry), sink->err);

	return is_new || !line ? is_new : sink_inert(sink, *line, "an earlier line has the same key");
}

/* Without a line, the entry is not counted. */
static int emit(struct access_keys *keys, struct slice text, struct slice action, const struct slice *line,
		struct sink *sink)
{
	int result = keys->first_counts ? note_key(keys, text, line, sink) : 1;

	if (result <= 0)
		return result;
	if (sink->is_map || keys->is_literal)
		return sink_rule(sink, text, action, line);

	struct rule rule;
	enum map_action meaning =
		keys->numbers_are_codes || rule_parse(action, &rule) ? map_action_parse(action) : map_action_of(&rule);

	return line ? map_action_emit(meaning, text, *line, sink)
		    : sink_uncounted(sink, text, map_action_state(meaning, sink->allows));
}

int access_keys_emit(struct access_keys *keys, struct slice key, struct slice action, struct slice line,
		     struct sink *sink)
{
	char signed_label[LABEL_MAX + 1] = "@";
	struct slice entry = slice_make(signed_label, key.len + 1);

	if (role_is(sink->roles, TRAIT_ACCOUNT) || !is_label(key) || is_digest(key) || is_filler(key))
		return emit(keys, key, action, &line, sink);
	/* To an MTA, a single label stands for that name and for everything under it. */
	memcpy(signed_label + 1, key.data, key.len);
	if (sink->no_subdomains)
		return emit(keys, entry, action, &line, sink);
	signed_label[0] = '.';
	if (emit(keys, entry, action, &line, sink) < 0)
		return -1;
	signed_label[0] = '@';
	return emit(keys, entry, action, NULL, sink);
}
