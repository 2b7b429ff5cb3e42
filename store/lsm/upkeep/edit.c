#include "store/lsm/upkeep/edit.h"

#include <stdlib.h>

#include "store/lsm/upkeep/compact.h"
#include "store/lsm/upkeep/sweep.h"

/* Past so many tables that wait to be merged, a family's writers are slowed. */
#define BACKLOG_TABLES 32

int lsm_open_tables(struct store *store, struct layers *layers, const struct layers *before, struct error *err)
{
	for (size_t i = 0; i < layers->manifest.family_count; i++) {
		const struct manifest_family *listed = &layers->manifest.families[i];
		struct table **tables = calloc(listed->table_count + 1, sizeof(*tables));

		if (!tables)
			return error_no_memory(err);
		layers->families[i].tables = tables;
		for (size_t j = 0; j < listed->table_count; j++) {
			struct table *open = before ? layers_find_table(before, i, listed->tables[j].number) : NULL;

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

	pthread_mutex_lock(&store->mutex);
	manifest->next_number = store->next_number;
	pthread_mutex_unlock(&store->mutex);
	if (manifest_save(store->env, store->dir, manifest, &in_doubt, err) == 0) {
		store->manifest_durable = true;
		return 0;
	}
	/* A change that was refused should not turn up after a restart, so the manifest in force is put back. */
	if (in_doubt) {
		struct manifest in_force = store->layers->manifest;

		in_force.next_number = manifest->next_number;
		store->manifest_durable = manifest_save(store->env, store->dir, &in_force, &in_doubt, &ignored) == 0;
	}
	return -1;
}

/* Swaps the layers with those in force. */
static void install(struct store *store, struct layers **layers, struct edit *edit)
{
	struct layers *next = *layers, *before = store->layers;

	pthread_mutex_lock(&store->mutex);
	store->layers = next;
	if (edit->bulks) {
		struct bulk **bulks = store->bulks;

		store->bulks = edit->bulks;
		edit->bulks = bulks;
	}
	pthread_mutex_unlock(&store->mutex);
	for (size_t i = 0; i < store->family_count; i++) {
		const struct manifest_family *listed = &before->manifest.families[i];

		for (size_t j = 0; j < listed->table_count; j++)
			if (!layers_find_table(next, i, listed->tables[j].number))
				lsm_retire_table(store, before->families[i].tables[j]);
		store->families[i].behind = store->background && lsm_plan_merge(store, next, i).count > BACKLOG_TABLES;
	}
	*layers = before;
}

int lsm_edit(struct store *store, struct edit *edit, struct error *err)
{
	struct layers *layers = NULL;
	int result = -1;

	pthread_mutex_lock(&store->editing);
	if (layers_create(store->layers, &layers, err) == 0 &&
	    (!edit->change || edit->change(layers, edit->context, err) == 0) &&
	    lsm_open_tables(store, layers, store->layers, err) == 0 && save(store, &layers->manifest, err) == 0) {
		install(store, &layers, edit);
		result = 0;
	}
	pthread_mutex_unlock(&store->editing);
	layers_release(&layers);
	return result;
}

int lsm_secure_manifest(struct store *store, struct error *err)
{
	pthread_mutex_lock(&store->editing);

	bool durable = store->manifest_durable;

	pthread_mutex_unlock(&store->editing);
	return durable ? 0 : lsm_edit(store, &(struct edit){ 0 }, err);
}
