#include "store/lsm/core/state.h"

#include <stdlib.h>

struct tree *lsm_hold_tree(struct store *store)
{
	pthread_mutex_lock(&store->mutex);

	struct tree *tree = tree_hold(store->tree);

	pthread_mutex_unlock(&store->mutex);
	return tree;
}

int lsm_place_of(const struct store *store, unsigned family, struct error *err)
{
	if (family >= store->given_count)
		return error_code(err, EINVAL, "the store has no family %u", family);
	return store->places[family];
}

int lsm_need_writer(const struct store *store, struct error *err)
{
	return store->lock ? 0 : error_code(err, EROFS, "%s is open only for reading", store->dir);
}

uint64_t lsm_cutoff(const struct store *store, size_t family, uint64_t now)
{
	uint64_t time_to_live = store->families[family].time_to_live;

	return time_to_live && now > time_to_live ? now - time_to_live : 0;
}

uint64_t lsm_number_outputs(struct store *store, struct pending_outputs *outputs, uint64_t count)
{
	pthread_mutex_lock(&store->mutex);

	uint64_t first = store->next_number;

	store->next_number += count;
	*outputs = (struct pending_outputs){ first, count };
	pthread_mutex_unlock(&store->mutex);
	return first;
}

bool store_exists(const struct store *store)
{
	return store_id(store) != 0;
}

struct env *store_env(const struct store *store)
{
	return store->env;
}

uint64_t store_id(const struct store *store)
{
	AUTO(tree_release) struct tree *tree = lsm_hold_tree((struct store *)store);
	uint64_t id = tree->manifest.id;

	return id;
}

struct read_counters *store_counters(struct store *store)
{
	return &store->counters;
}

void store_interrupt(struct store *store)
{
	store->interrupted = true;
}

bool store_is_interrupted(const struct store *store)
{
	return store->interrupted;
}

/* One of the two. */
struct retired {
	struct table *table;
	struct run *run;
	struct retired *next;
};

static void push_retired(struct store *store, struct retired *retired)
{
	pthread_mutex_lock(&store->mutex);
	retired->next = store->retired;
	store->retired = retired;
	pthread_mutex_unlock(&store->mutex);
}

/* Without memory for this, a reader may pay after all. */
void lsm_retire(struct store *store, struct table *table, struct run *run)
{
	struct retired *retired = malloc(sizeof(*retired));

	if (!retired)
		return;
	*retired = (struct retired){ table ? table_hold(table) : NULL, run ? run_hold(run) : NULL };
	push_retired(store, retired);
}

void lsm_free_retired(struct store *store, bool all)
{
	pthread_mutex_lock(&store->mutex);

	struct retired *rest = store->retired;

	store->retired = NULL;
	pthread_mutex_unlock(&store->mutex);
	while (rest) {
		struct retired *retired = rest;

		rest = rest->next;
		if (!all && (retired->table ? table_is_shared(retired->table) : run_is_shared(retired->run))) {
			push_retired(store, retired);
			continue;
		}
		table_release(&retired->table);
		run_release(&retired->run);
		free(retired);
	}
}

void store_free_retired(struct store *store)
{
	lsm_free_retired(store, false);
}
