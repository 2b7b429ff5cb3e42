#include "tools/loader/runs.h"

/* The bottom run holds nearly all the keys, so it gets nearly all the rate. This costs it a tenth of a bit a key. */
#define BOTTOM_SHARE 0.96
/* A run is rewritten only along with a quarter as many newer keys, which bounds the cost for each key over time. */
#define GROWTH 4
/* Rewriting so few keys takes less time than the syncs, and spares every lookup a filter. */
#define SMALL_RUN_KEYS 16384

double runs_rate(double list_rate, size_t height)
{
	return list_rate * (height ? (1 - BOTTOM_SHARE) / (RUNS_MAX - 1) : BOTTOM_SHARE);
}

size_t runs_to_keep(const uint64_t *keys, size_t count, uint64_t change_keys)
{
	uint64_t merged = change_keys;

	while (count && (count >= RUNS_MAX || keys[count - 1] <= SMALL_RUN_KEYS || keys[count - 1] <= GROWTH * merged))
		merged += keys[--count];
	return count;
}

/* Returns whether the marks differ. */
static bool count_difference(struct difference *difference, enum mark before, enum mark after)
{
	if (before == after)
		return false;
	if (before == MARK_ABSENT)
		difference->added++;
	else if (after == MARK_ABSENT)
		difference->dropped++;
	else
		difference->changed++;
	return true;
}

int runs_compare_change(struct bulk *feed, struct bulk *input, bool deleting, struct builder *effect,
			struct difference *difference_r, struct error *err)
{
	AUTO(bulk_cursor_close) struct bulk_cursor *cursor = NULL;
	struct bulk_item item;
	int result = bulk_cursor_open(input, &cursor, err);

	*difference_r = (struct difference){ 0 };
	/* The keys come in order, so no block of the feed is read twice. */
	while (result >= 0 && (result = bulk_cursor_next(cursor, &item, err)) > 0) {
		enum mark before;

		result = bulk_get(feed, &item.key, 1, &before, err);
		if (result >= 0 && count_difference(difference_r, before, deleting ? MARK_ABSENT : item.mark) && effect)
			result = builder_add(effect, 0, &item.key, item.text.len ? &item.text : NULL, 1,
					     deleting ? MARK_DELETED : item.mark, err);
	}
	return result;
}

static int walk_together(struct bulk_cursor *feed, struct bulk_cursor *input, struct difference *difference,
			 struct error *err)
{
	struct bulk_item before, after;
	int has_before = bulk_cursor_next(feed, &before, err);
	int has_after = has_before < 0 ? -1 : bulk_cursor_next(input, &after, err);

	while (has_before >= 0 && has_after >= 0 && (has_before || has_after)) {
		bool in_feed = has_before && !(has_after && key128_less(after.key, before.key));
		bool in_input = has_after && !(has_before && key128_less(before.key, after.key));

		count_difference(difference, in_feed ? before.mark : MARK_ABSENT, in_input ? after.mark : MARK_ABSENT);
		if (in_feed)
			has_before = bulk_cursor_next(feed, &before, err);
		if (in_input)
			has_after = bulk_cursor_next(input, &after, err);
	}
	return has_before < 0 || has_after < 0 ? -1 : 0;
}

int runs_compare_whole(struct bulk *feed, struct bulk *input, struct difference *difference_r, struct error *err)
{
	AUTO(bulk_cursor_close) struct bulk_cursor *before = NULL, *after = NULL;

	*difference_r = (struct difference){ 0 };
	if (bulk_cursor_open(feed, &before, err) < 0 || bulk_cursor_open(input, &after, err) < 0)
		return -1;
	return walk_together(before, after, difference_r, err);
}
