/* Merges the runs of a version, in the order of their keys. */
#include <stdlib.h>

#include "store/bulk/run_cursor.h"
#include "store/bulk/stop.h"

enum reading { COUNT_READS = 1, SHOW_DELETED = 2 };

struct source {
	struct run_cursor cursor;
	enum { SOURCE_SPENT, SOURCE_READY, SOURCE_ENDED } state;
};

struct bulk_cursor {
	struct bulk *bulk;
	bool show_deleted, failed;
	struct error failure;
	size_t count;
	struct source sources[]; /* oldest first; too few for a heap to pay */
};

static int start(struct bulk *bulk, unsigned reading, struct bulk_cursor **cursor_r, struct error *err)
{
	if (bulk_check(bulk, err) < 0)
		return -1;

	size_t count = bulk_run_count(bulk);
	struct bulk_cursor *cursor = calloc(1, sizeof(*cursor) + count * sizeof(struct source));

	if (!cursor)
		return error_no_memory(err);
	cursor->bulk = bulk_hold(bulk);
	cursor->show_deleted = reading & SHOW_DELETED;
	cursor->count = count;
	for (size_t i = 0; i < count; i++)
		cursor->sources[i].cursor = (struct run_cursor){ bulk_run(bulk, i), reading & COUNT_READS };
	*cursor_r = cursor;
	return 0;
}

int bulk_cursor_open(struct bulk *bulk, struct bulk_cursor **cursor_r, struct error *err)
{
	return start(bulk, COUNT_READS, cursor_r, err);
}

void bulk_cursor_pass_damage(struct bulk_cursor *cursor, struct error *damage)
{
	for (size_t i = 0; i < cursor->count; i++)
		cursor->sources[i].cursor.damage = damage;
}

/* Gives the least key as the newest run has it, and flags that key as spent in every run. */
static int take_least(struct bulk_cursor *cursor, struct bulk_item *item_r, struct error *err)
{
	struct source *end = cursor->sources + cursor->count;
	const struct bulk_item *least = NULL;

	for (struct source *source = cursor->sources; source < end; source++) {
		if (source->state == SOURCE_SPENT) {
			int found = run_cursor_next(&source->cursor, err);

			if (found < 0)
				return -1;
			source->cursor.item.run = (size_t)(source - cursor->sources);
			source->state = found ? SOURCE_READY : SOURCE_ENDED;
		}
		if (source->state == SOURCE_READY && !(least && key128_less(least->key, source->cursor.item.key)))
			least = &source->cursor.item;
	}
	if (!least)
		return 0;
	for (struct source *source = cursor->sources; source < end; source++)
		if (source->state == SOURCE_READY && key128_equal(source->cursor.item.key, least->key))
			source->state = SOURCE_SPENT;
	*item_r = *least;
	return 1;
}

int bulk_cursor_next(struct bulk_cursor *cursor, struct bulk_item *item_r, struct error *err)
{
	/* A failure stays, so that no caller can step over damage. */
	while (!cursor->failed) {
		int found = take_least(cursor, item_r, &cursor->failure);

		if (found == 0 || (found > 0 && (item_r->state != KEY_DELETED || cursor->show_deleted)))
			return found;
		cursor->failed = found < 0;
	}
	*err = cursor->failure;
	return -1;
}

void bulk_cursor_close(struct bulk_cursor **cursor)
{
	if (!*cursor)
		return;
	for (size_t i = 0; i < (*cursor)->count; i++)
		run_cursor_free(&(*cursor)->sources[i].cursor);
	bulk_release(&(*cursor)->bulk);
	free(*cursor);
	*cursor = NULL;
}

static int visit_items(struct bulk *bulk, unsigned reading, const atomic_bool *stop, bulk_visitor *visit, void *context,
		       struct error *err)
{
	struct bulk_cursor *cursor = NULL;
	struct bulk_item item;
	int result = start(bulk, reading, &cursor, err);

	while (result == 0 && (result = bulk_cursor_next(cursor, &item, err)) > 0)
		result = stop_check(stop, err) < 0 || visit(context, &item, err) < 0 ? -1 : 0;
	bulk_cursor_close(&cursor);
	return result;
}

int bulk_visit(struct bulk *bulk, const atomic_bool *stop, bulk_visitor *visit, void *context, struct error *err)
{
	return visit_items(bulk, 0, stop, visit, context, err);
}

int bulk_visit_all(struct bulk *bulk, const atomic_bool *stop, bulk_visitor *visit, void *context, struct error *err)
{
	return visit_items(bulk, SHOW_DELETED, stop, visit, context, err);
}
