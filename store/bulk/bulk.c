#include "store/bulk/bulk.h"

#include <stdlib.h>

#include "store/bulk/run_parts.h"

struct bulk {
	atomic_uint holders;
	bool broken;
	struct error failure;
	size_t count;
	struct run *runs[];
};

int bulk_create(struct run *const *runs, size_t count, struct bulk **bulk_r, struct error *err)
{
	struct bulk *bulk = calloc(1, sizeof(*bulk) + count * sizeof(struct run *));

	if (!bulk)
		return error_no_memory(err);
	bulk->holders = 1;
	bulk->count = count;
	for (size_t i = 0; i < count; i++)
		bulk->runs[i] = run_hold(runs[i]);
	*bulk_r = bulk;
	return 0;
}

int bulk_create_broken(const struct error *cause, struct bulk **bulk_r, struct error *err)
{
	if (bulk_create(NULL, 0, bulk_r, err) < 0)
		return -1;
	(*bulk_r)->broken = true;
	(*bulk_r)->failure = *cause;
	return 0;
}

struct bulk *bulk_hold(struct bulk *bulk)
{
	atomic_fetch_add(&bulk->holders, 1);
	return bulk;
}

void bulk_release(struct bulk **held)
{
	struct bulk *bulk = *held;

	*held = NULL;
	if (!bulk || atomic_fetch_sub(&bulk->holders, 1) > 1)
		return;
	for (size_t i = 0; i < bulk->count; i++)
		run_release(&bulk->runs[i]);
	free(bulk);
}

const struct error *bulk_failure(const struct bulk *bulk)
{
	return bulk->broken ? &bulk->failure : NULL;
}

int bulk_check(const struct bulk *bulk, struct error *err)
{
	return bulk->broken ? error_code(err, bulk->failure.code, "%s", bulk->failure.text) : 0;
}

size_t bulk_run_count(const struct bulk *bulk)
{
	return bulk->count;
}

struct run *bulk_run(const struct bulk *bulk, size_t index)
{
	return bulk->runs[index];
}

void bulk_get_stats(const struct bulk *bulk, struct run_stats *stats_r)
{
	*stats_r = (struct run_stats){ 0 };
	for (size_t i = 0; i < bulk->count; i++) {
		const struct run_stats *stats = &bulk->runs[i]->stats;

		stats_r->keys += stats->keys;
		stats_r->tables += stats->tables;
		stats_r->disk_bytes += stats->disk_bytes;
		stats_r->filter_bytes += stats->filter_bytes;
		stats_r->index_bytes += stats->index_bytes;
		stats_r->text_bytes += stats->text_bytes;
	}
}

int bulk_get(struct bulk *bulk, const struct key128 *keys, size_t count, enum key_state *states_r, struct error *err)
{
	if (bulk_check(bulk, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		states_r[i] = KEY_ABSENT;
	for (size_t i = bulk->count; i > 0; i--)
		if (run_get(bulk->runs[i - 1], keys, count, states_r, err) < 0)
			return -1;
	for (size_t i = 0; i < count; i++)
		states_r[i] = states_r[i] == KEY_DELETED ? KEY_ABSENT : states_r[i];
	return 0;
}

int bulk_get_text(struct bulk *bulk, struct key128 key, struct buf *text, struct error *err)
{
	size_t len = text->len;
	int state = bulk_check(bulk, err) < 0 ? -1 : KEY_ABSENT;

	for (size_t i = bulk->count; state == KEY_ABSENT && i > 0; i--)
		state = run_get_text(bulk->runs[i - 1], key, text, err);
	if (state != KEY_DELETED)
		return state;
	text->len = len;
	return KEY_ABSENT;
}

int bulk_warm(struct bulk *bulk, const atomic_bool *stop, struct error *err)
{
	int result = bulk_check(bulk, err);
	struct error later;

	for (size_t i = bulk->count; i > 0; i--)
		if (run_warm(bulk->runs[i - 1], stop, result < 0 ? &later : err) < 0)
			result = -1;
	return result;
}

bool bulk_is_warm(const struct bulk *bulk)
{
	for (size_t i = 0; i < bulk->count; i++)
		if (!bulk->runs[i]->warm)
			return false;
	return !bulk->broken;
}
