#include "tools/loader/export_patterns.h"

#include <stdlib.h>

#include "blocklist/state/lists/view.h"
#include "tools/loader/formats/export.h"

struct hand_pattern {
	bool excepts;
	uint64_t clock;
	size_t start; /* of its line, in the texts */
};

int hand_patterns_add(struct hand_patterns *patterns, const struct listing *listing, struct error *err)
{
	AUTO(buf_free) struct buf regex = { 0 };
	enum key_state state = list_key_state(listing, KEY_ABSENT);
	struct slice rule = state == KEY_EXCEPTED && !listing->rule.len ? slice_of("DUNNO") : listing->rule;

	if (!patterns->states)
		patterns->states = json_object();
	if (json_object_setn_new_nocheck(patterns->states, listing->entry.data, listing->entry.len,
					 json_integer(state)) < 0)
		return error_no_memory(err);
	if (state == KEY_ABSENT)
		return 0;
	if (array_reserve(&patterns->items, &patterns->capacity, patterns->count + 1, sizeof(*patterns->items), err) <
	    0)
		return -1;
	patterns->items[patterns->count++] = (struct hand_pattern){ state == KEY_EXCEPTED && !listing->rule.len,
								    listing_made_at(listing), patterns->texts.len };
	pattern_to_regex(listing->entry, &regex);
	pattern_line_append(&patterns->texts,
			    &(struct pattern_line){ PATTERN_MATCH, listing->entry, buf_slice(&regex), rule });
	return buf_check(&regex, err) < 0 ? -1 : buf_check(&patterns->texts, err);
}

void hand_patterns_free(struct hand_patterns *patterns)
{
	free(patterns->items);
	buf_free(&patterns->texts);
	json_decref(patterns->states);
	*patterns = (struct hand_patterns){ 0 };
}

static int compare_turns(const void *a, const void *b)
{
	const struct hand_pattern *first = a, *second = b;

	if (first->excepts != second->excepts)
		return second->excepts - first->excepts;
	if (first->clock != second->clock)
		return first->clock < second->clock ? -1 : 1;
	return (first->start > second->start) - (first->start < second->start);
}

uint64_t export_patterns(struct hand_patterns *by_hand, struct slice feed_table, struct buf *out)
{
	struct pattern_line line;
	bool guards = by_hand->spare_null && by_hand->count;
	uint64_t count = by_hand->count + (guards ? 2 : 0);

	if (by_hand->count)
		qsort(by_hand->items, by_hand->count, sizeof(*by_hand->items), compare_turns);
	if (guards)
		export_write_pattern(out,
				     &(struct pattern_line){ PATTERN_UNLESS, slice_of("/^<>$/"), slice_of("^<>$") });
	for (size_t i = 0; i < by_hand->count; i++) {
		struct slice rest = slice_skip(buf_slice(&by_hand->texts), by_hand->items[i].start);

		pattern_line_take(&rest, &line);
		export_write_pattern(out, &line);
	}
	if (guards)
		export_write_pattern(out, &(struct pattern_line){ PATTERN_ENDIF });
	while (pattern_line_take(&feed_table, &line)) {
		const json_t *state = json_object_getn(by_hand->states, line.shown.data, line.shown.len);

		if (state && (line.op == PATTERN_MATCH ||
			      (line.op == PATTERN_MISMATCH && json_integer_value(state) == KEY_ABSENT)))
			continue;
		export_write_pattern(out, &line);
		count++;
	}
	return count;
}
