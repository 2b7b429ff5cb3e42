#include "store/lsm/upkeep/sweep.h"

#include <stdlib.h>

#include "store/lsm/files/layout.h"
#include "store/lsm/upkeep/edit.h"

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
static void retire(struct store *store, struct table *table, struct run *run)
{
	struct retired *retired = malloc(sizeof(*retired));

	if (!retired)
		return;
	*retired = (struct retired){ table ? table_hold(table) : NULL, run ? run_hold(run) : NULL };
	push_retired(store, retired);
}

void lsm_retire_table(struct store *store, struct table *table)
{
	retire(store, table, NULL);
}

void lsm_retire_run(struct store *store, struct run *run)
{
	retire(store, NULL, run);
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

static bool claim_covers(struct claim claim, uint64_t number)
{
	return number - claim.first < claim.count;
}

/* A number that is out of use never comes into use again. */
static bool is_in_use(struct store *store, uint64_t number)
{
	pthread_mutex_lock(&store->mutex);

	bool used = claim_covers(store->wal_claim, number) || claim_covers(store->flush_claim, number) ||
		    claim_covers(store->run_claim, number) || manifest_names_file(&store->layers->manifest, number);

	for (size_t i = 0; i < store->family_count; i++)
		used |= claim_covers(store->families[i].claim, number);
	pthread_mutex_unlock(&store->mutex);
	return used;
}

int lsm_sweep(struct store *store, struct error *err)
{
	struct buf names = { 0 };
	int result = env_list_dir(store->env, store->dir, &names, err);

	if (result < 0)
		buf_clear(&names);
	for (size_t at = 0; at < names.len; at += strlen(names.data + at) + 1) {
		const char *name = names.data + at;
		uint64_t number = layout_number_of(name);

		if (!number || is_in_use(store, number))
			continue;
		if (lsm_secure_manifest(store, err) < 0) {
			result = -1;
			break;
		}
		if (layout_remove(store->env, store->dir, name, err) < 0)
			result = -1;
	}
	buf_free(&names);
	store_free_retired(store);
	return result;
}

void lsm_end_claim(struct store *store, struct claim *claim)
{
	struct error ignored;

	lsm_claim(store, claim, 0);
	lsm_sweep(store, &ignored);
}
