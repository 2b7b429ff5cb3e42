/* One run's set, of either type: who holds it, and how far it is filled. */
#include "blocklist/lists/set.h"

#include <stdlib.h>

#include "base/region.h"
#include "store/bulk/run_cursor.h"

struct set {
	atomic_uint holders;
	const struct set_type *type;
	struct run *run;
	atomic_bool filled; /* whether the memory may be asked */
	struct region memory;
	/* Every change to a feed stops the filling, so a large set that started over each time might never be filled.
	 */
	struct run_cursor cursor;
};

int set_create(const struct set_type *type, struct run *run, struct set **set_r, struct error *err)
{
	struct set *set = malloc(sizeof(*set));

	if (!set)
		return error_no_memory(err);
	*set = (struct set){ 1, type, run_hold(run) };
	*set_r = set;
	return 0;
}

struct set *set_hold(struct set *set)
{
	atomic_fetch_add(&set->holders, 1);
	return set;
}

static void close_cursor(struct set *set)
{
	run_cursor_free(&set->cursor);
	set->cursor = (struct run_cursor){ 0 };
}

void set_release(struct set **held)
{
	struct set *set = *held;

	*held = NULL;
	if (!set || atomic_fetch_sub(&set->holders, 1) > 1)
		return;
	close_cursor(set);
	region_free(&set->memory);
	run_release(&set->run);
	free(set);
}

static int start(struct set *set, struct error *err)
{
	struct run_stats stats;

	run_get_stats(set->run, &stats);
	set->cursor = (struct run_cursor){ set->run };
	if (region_create(&set->memory, SET_HEAD + set->type->memory(&stats), true, err) < 0)
		return -1;
	return set->type->start(set->memory.data, &stats, err);
}

/* Returns 1 if it was stopped, 0 at the run's end, -1 on error. */
static int add_items(struct set *set, const atomic_bool *stop, struct error *err)
{
	while (!(stop && *stop)) {
		int found = run_cursor_next(&set->cursor, err);

		if (found <= 0)
			return found;
		if (set->type->add(set->memory.data, &set->cursor.item, err) < 0)
			return -1;
	}
	return 1;
}

int set_fill(struct set *set, const atomic_bool *stop, struct error *err)
{
	if (set->filled)
		return 0;

	int result = !set->memory.data && start(set, err) < 0 ? -1 : add_items(set, stop, err);

	if (result > 0)
		return 0;
	close_cursor(set);
	if (result < 0) {
		region_free(&set->memory);
		return -1;
	}
	set->type->finish(set->memory.data);
	set->filled = true;
	return 0;
}

bool set_is_filled(const struct set *set)
{
	return atomic_load_explicit(&set->filled, memory_order_acquire);
}

int set_get(const struct set *set, const struct slice *texts, const struct key128 *keys, size_t count, enum mark *marks,
	    struct error *err)
{
	if (!set_is_filled(set))
		return run_get(set->run, keys, count, marks, err);
	set->type->get(set->memory.data, texts, keys, count, marks);
	return 0;
}
