/* One run's set, of either type: who holds it, and how far it is filled. */
#include "blocklist/state/lists/set.h"

#include <stdlib.h>

#include "base/region.h"
#include "base/words.h"
#include "store/bulk/run_cursor.h"

/* An entry whose text was erased from the run. It is still listed, so a set of texts finds it by its key. */
struct erased {
	struct key128 key;
	enum key_state state;
};

struct set {
	atomic_uint holders;
	const struct set_type *type;
	struct run *run;
	atomic_bool filled; /* whether the memory may be asked */
	struct region memory;
	struct erased *erased; /* in order */
	size_t erased_count, erased_capacity;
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
	free(set->erased);
	run_release(&set->run);
	free(set);
}

static int start(struct set *set, struct error *err)
{
	struct run_stats stats;

	if (set->type->by_text && !set->run->contents.has_texts)
		return error_code(err, EINVAL, "the feed was stored without its text; load it again");
	run_get_stats(set->run, &stats);
	set->erased_count = 0;
	set->cursor = (struct run_cursor){ set->run };
	if (region_create(&set->memory, SET_HEAD + set->type->memory(&stats), true, err) < 0)
		return -1;
	return set->type->start(set->memory.data, &stats, err);
}

static int add_item(struct set *set, struct bulk_item item, struct error *err)
{
	if (!set->type->by_text)
		return set->type->add(set->memory.data, &item, err);
	/* An action may follow the entry. */
	item.text = before_first(item.text, '\t');
	if (item.text.len)
		return set->type->add(set->memory.data, &item, err);
	if (array_reserve(&set->erased, &set->erased_capacity, set->erased_count + 1, sizeof(*set->erased), err) < 0)
		return -1;
	set->erased[set->erased_count++] = (struct erased){ item.key, item.state };
	return 0;
}

/* Returns 1 if it was stopped, 0 at the run's end, -1 on error. */
static int add_items(struct set *set, const atomic_bool *stop, struct error *err)
{
	while (!(stop && *stop)) {
		int found = run_cursor_next(&set->cursor, err);

		if (found <= 0)
			return found;
		if (add_item(set, set->cursor.item, err) < 0)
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

bool set_needs_keys(const struct set *set)
{
	return !set->type->by_text || !set_is_filled(set) || set->erased_count;
}

static int compare_with_erased(const void *wanted, const void *candidate)
{
	const struct key128 *key = wanted;
	const struct erased *erased = candidate;

	return key128_less(erased->key, *key) - key128_less(*key, erased->key);
}

int set_get(const struct set *set, const struct slice *texts, const struct key128 *keys, size_t count,
	    enum key_state *states, struct error *err)
{
	if (!set_is_filled(set))
		return run_get(set->run, keys, count, states, err);
	set->type->get(set->memory.data, texts, keys, count, states);
	for (size_t i = 0; set->erased_count && i < count; i++) {
		const struct erased *erased =
			bsearch(&keys[i], set->erased, set->erased_count, sizeof(*erased), compare_with_erased);

		if (erased && states[i] == KEY_ABSENT)
			states[i] = erased->state;
	}
	return 0;
}
