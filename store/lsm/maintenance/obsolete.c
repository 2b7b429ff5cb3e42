#include "store/lsm/maintenance/obsolete.h"

#include <stdlib.h>

#include "store/lsm/files/layout.h"
#include "store/lsm/maintenance/edit.h"

static bool outputs_covers(struct pending_outputs outputs, uint64_t number)
{
	return number - outputs.first < outputs.count;
}

/* A number that is out of use never comes into use again. */
static bool is_in_use(struct store *store, uint64_t number)
{
	pthread_mutex_lock(&store->mutex);

	bool used = outputs_covers(store->wal_outputs, number) || outputs_covers(store->flush_outputs, number) ||
		    outputs_covers(store->run_outputs, number) || manifest_names_file(&store->tree->manifest, number);

	for (size_t i = 0; i < store->family_count; i++)
		used |= outputs_covers(store->families[i].outputs, number);
	pthread_mutex_unlock(&store->mutex);
	return used;
}

int lsm_delete_obsolete(struct store *store, struct error *err)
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

void lsm_end_outputs(struct store *store, struct pending_outputs *outputs)
{
	struct error ignored;

	lsm_number_outputs(store, outputs, 0);
	lsm_delete_obsolete(store, &ignored);
}
