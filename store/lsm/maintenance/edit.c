#include "store/lsm/maintenance/edit.h"

#include <stdlib.h>

#include "store/lsm/maintenance/clock.h"
#include "store/lsm/maintenance/reserve.h"
#include "store/lsm/maintenance/schedule.h"

/* Past so many tables that wait to be merged, a family's writers are slowed. */
#define BACKLOG_TABLES 32

int lsm_open_tables(struct store *store, struct tree *tree, const struct tree *before, struct error *err)
{
	for (size_t i = 0; i < tree->manifest.family_count; i++) {
		const struct manifest_family *listed = &tree->manifest.families[i];
		struct table **tables = calloc(listed->table_count + 1, sizeof(*tables));

		if (!tables)
			return error_no_memory(err);
		tree->families[i].tables = tables;
		for (size_t j = 0; j < listed->table_count; j++) {
			struct table *open = before ? tree_find_table(before, i, listed->tables[j].number) : NULL;

			if (open)
				tables[j] = table_hold(open);
			else if (table_open(store->env, store->dir, &listed->tables[j], store->families[i].cache,
					    &store->counters, &tables[j], err) < 0)
				return -1;
		}
	}
	return 0;
}

static int save(struct store *store, struct manifest *manifest, struct error *err)
{
	struct error ignored;
	bool in_doubt;

	manifest->last_use = lsm_trusted_time(store);
	pthread_mutex_lock(&store->mutex);
	manifest->next_number = store->next_number;
	pthread_mutex_unlock(&store->mutex);
	if (manifest_save(store->env, store->dir, manifest, &in_doubt, err) == 0) {
		store->manifest_durable = true;
		return 0;
	}
	/* A change that was refused should not turn up after a restart, so the manifest in force is put back. */
	if (in_doubt) {
		struct manifest in_force = store->tree->manifest;

		in_force.next_number = manifest->next_number;
		store->manifest_durable = manifest_save(store->env, store->dir, &in_force, &in_doubt, &ignored) == 0;
	}
	return -1;
}

/* Swaps the tree with those in force. */
static void install(struct store *store, struct tree **tree, struct edit *edit)
{
	struct tree *next = *tree, *before = store->tree;

	pthread_mutex_lock(&store->mutex);
	store->tree = next;
	if (edit->bulks) {
		struct bulk **bulks = store->bulks;

		store->bulks = edit->bulks;
		edit->bulks = bulks;
	}
	pthread_mutex_unlock(&store->mutex);
	for (size_t i = 0; i < store->family_count; i++) {
		const struct manifest_family *listed = &before->manifest.families[i];

		for (size_t j = 0; j < listed->table_count; j++)
			if (!tree_find_table(next, i, listed->tables[j].number))
				lsm_retire(store, before->families[i].tables[j], NULL);
		store->families[i].behind = store->background && lsm_plan_merge(store, next, i).count > BACKLOG_TABLES;
	}
	*tree = before;
}

int lsm_edit(struct store *store, struct edit *edit, struct error *err)
{
	AUTO(tree_release) struct tree *tree = NULL;
	int result = -1;

	pthread_mutex_lock(&store->editing);
	if (tree_create(store->tree, &tree, err) == 0 &&
	    (!edit->change || edit->change(tree, edit->context, err) == 0) &&
	    lsm_open_tables(store, tree, store->tree, err) == 0 &&
	    (save(store, &tree->manifest, err) == 0 ||
	     (edit->use_reserve && lsm_take_reserve(store, err) && save(store, &tree->manifest, err) == 0))) {
		install(store, &tree, edit);
		result = 0;
	}
	pthread_mutex_unlock(&store->editing);
	return result;
}

int lsm_secure_manifest(struct store *store, struct error *err)
{
	pthread_mutex_lock(&store->editing);

	bool durable = store->manifest_durable;

	pthread_mutex_unlock(&store->editing);
	return durable ? 0 : lsm_edit(store, &(struct edit){ 0 }, err);
}

int lsm_note_use(struct store *store, struct error *err)
{
	return lsm_use_is_unnoted(store) ? lsm_edit(store, &(struct edit){ 0 }, err) : 0;
}
