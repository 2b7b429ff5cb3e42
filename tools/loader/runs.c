#include "tools/loader/runs.h"

#include "base/words.h"
#include "blocklist/state/lists/feed_patterns.h"

/* A run is rewritten only along with a quarter as many newer keys, which bounds the cost for each key over time. */
#define GROWTH 4
/* Rewriting so few keys takes less time than the syncs, and spares every lookup a filter. */
#define SMALL_RUN_KEYS 16384

size_t runs_to_keep(const uint64_t *keys, size_t count, uint64_t change_keys)
{
	uint64_t merged = change_keys;

	while (count && (count >= RUNS_MAX || keys[count - 1] <= SMALL_RUN_KEYS || keys[count - 1] <= GROWTH * merged))
		merged += keys[--count];
	return count;
}

/* Returns whether the states differ. */
static bool count_difference(struct difference *difference, bool counts, enum key_state before, enum key_state after)
{
	if (before == after)
		return false;
	difference->any = true;
	if (!counts)
		return true;
	if (before == KEY_ABSENT)
		difference->added++;
	else if (after == KEY_ABSENT)
		difference->dropped++;
	else
		difference->changed++;
	return true;
}

static struct slice rule_of(struct slice text)
{
	return slice_skip(text, before_first(text, '\t').len);
}

/* For a key whose state stays. Returns whether its rule differs. */
static bool count_rule(struct difference *difference, bool counts, struct slice before, struct slice after)
{
	bool differs = !slice_equal(rule_of(before), rule_of(after));

	difference->any |= differs;
	difference->changed += differs && counts;
	return differs;
}

static int open_cursor(const struct pending_run *input, struct bulk_cursor **cursor_r, struct error *err)
{
	AUTO(bulk_release) struct bulk *keys = NULL;

	return pending_run_open(input, &keys, err) < 0 ? -1 : bulk_cursor_open(keys, cursor_r, err);
}

int runs_compare_change(struct bulk *feed, const struct pending_run *input, bool deleting, struct builder *effect,
			struct difference *difference_r, struct error *err)
{
	AUTO(bulk_cursor_close) struct bulk_cursor *cursor = NULL;
	AUTO(buf_free) struct buf text = { 0 };
	struct bulk_item item;
	int result = open_cursor(input, &cursor, err);

	*difference_r = (struct difference){ 0 };
	/* The keys come in order, so the cache spares the reading of a block for each. */
	while (result >= 0 && (result = bulk_cursor_next(cursor, &item, err)) > 0) {
		bool counts = pending_run_counts(input, item.key);

		buf_clear(&text);
		int before = result = bulk_get_text(feed, item.key, &text, err);

		if (result >= 0 &&
		    (count_difference(difference_r, counts, before, deleting ? KEY_ABSENT : item.state) ||
		     (!deleting && count_rule(difference_r, counts, buf_slice(&text), item.text))) &&
		    effect)
			result = builder_add(effect, 0, &item.key, item.text.len ? &item.text : NULL, 1,
					     deleting ? KEY_DELETED : item.state, err);
	}
	return result;
}

static int next_entry(struct bulk_cursor *cursor, struct bulk_item *item_r, struct error *err)
{
	int found;

	do
		found = bulk_cursor_next(cursor, item_r, err);
	while (found > 0 && feed_item_is_chunk(item_r));
	return found;
}

static int walk_together(struct bulk_cursor *feed, struct bulk_cursor *input, const struct pending_run *run,
			 struct difference *difference, struct error *err)
{
	struct bulk_item before, after;
	int has_before = next_entry(feed, &before, err);
	int has_after = has_before < 0 ? -1 : next_entry(input, &after, err);

	while (has_before >= 0 && has_after >= 0 && (has_before || has_after)) {
		bool in_feed = has_before && !(has_after && key128_less(after.key, before.key));
		bool in_input = has_after && !(has_before && key128_less(before.key, after.key));
		bool counts = !in_input || pending_run_counts(run, after.key);

		if (!count_difference(difference, counts, in_feed ? before.state : KEY_ABSENT,
				      in_input ? after.state : KEY_ABSENT))
			count_rule(difference, counts, before.text, after.text);
		if (in_feed)
			has_before = next_entry(feed, &before, err);
		if (in_input)
			has_after = next_entry(input, &after, err);
	}
	return has_before < 0 || has_after < 0 ? -1 : 0;
}

int runs_compare_whole(struct bulk *feed, const struct pending_run *input, struct difference *difference_r,
		       struct error *err)
{
	AUTO(bulk_cursor_close) struct bulk_cursor *before = NULL, *after = NULL;

	*difference_r = (struct difference){ 0 };
	if (bulk_cursor_open(feed, &before, err) < 0 || open_cursor(input, &after, err) < 0)
		return -1;
	return walk_together(before, after, input, difference_r, err);
}

bool runs_are_same(struct bulk *feed, const struct pending_run *input)
{
	AUTO(bulk_cursor_close) struct bulk_cursor *before = NULL, *after = NULL;
	struct bulk_item old, new;
	struct error ignored;
	int more;

	if (bulk_cursor_open(feed, &before, &ignored) < 0 || open_cursor(input, &after, &ignored) < 0)
		return false;
	while ((more = bulk_cursor_next(before, &old, &ignored)) > 0)
		if (bulk_cursor_next(after, &new, &ignored) <= 0 || !key128_equal(old.key, new.key) ||
		    old.state != new.state || !slice_equal(old.text, new.text))
			return false;
	if (more < 0 || bulk_cursor_next(after, &new, &ignored) != 0)
		return false;
	/* A cursor does not read the filters, and a load is how a damaged one is replaced. */
	for (size_t i = 0; i < bulk_run_count(feed); i++)
		if (run_verify(bulk_run(feed, i), &ignored) < 0)
			return false;
	return true;
}
