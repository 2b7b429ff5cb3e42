#include "store/lsm/bulk/versions.h"

#include <stdlib.h>

#include "store/lsm/files/layout.h"

int lsm_open_run(struct store *store, uint64_t number, struct run **run_r, struct error *err)
{
	char path[PATH_MAX];

	if (layout_path(store->dir, NUMBERED_RUN, number, path, err) == 0 &&
	    run_open(store->env, path, store->bulk_cache, &store->counters, run_r, err) == 0)
		return 0;
	if (err->code == ENOENT)
		err->code = EBADMSG;
	return error_name_repair(err);
}

int lsm_open_version(struct store *store, const struct run_list *list, const struct run_list *open_list,
		     struct bulk *open, struct bulk **bulk_r, struct error *err)
{
	struct run **runs = calloc(list->count + 1, sizeof(*runs));
	size_t open_count = open && !bulk_failure(open) ? open_list->count : 0;
	int result = 0;

	if (!runs)
		return error_no_memory(err);
	for (size_t i = 0; result == 0 && i < list->count; i++) {
		size_t at = open_count ? run_list_find(open_list, list->runs[i].number) : 0;

		if (at < open_count)
			runs[i] = run_hold(bulk_run(open, at));
		else
			result = lsm_open_run(store, list->runs[i].number, &runs[i], err);
	}
	if (result == 0)
		result = bulk_create(runs, list->count, bulk_r, err);
	for (size_t i = 0; i < list->count; i++)
		run_release(&runs[i]);
	free(runs);
	return result;
}

void lsm_release_versions(struct bulk ***bulks)
{
	for (size_t i = 0; *bulks && (*bulks)[i]; i++)
		bulk_release(&(*bulks)[i]);
	free(*bulks);
	*bulks = NULL;
}

/* A version that could not be opened for want of descriptors, say, must not stay broken. */
static void mend_versions(struct store *store)
{
	if (pthread_mutex_trylock(&store->changing_bulk) != 0)
		return;

	struct tree *tree = lsm_hold_tree(store);

	for (size_t i = 0; i < tree->manifest.bulk_count; i++) {
		struct bulk *broken = store->bulks[i], *mended;
		const struct error *failure = bulk_failure(broken);
		struct error ignored;

		if (!failure || error_is_lasting(failure) ||
		    lsm_open_version(store, &tree->manifest.bulks[i].versions[0], NULL, NULL, &mended, &ignored) < 0)
			continue;
		pthread_mutex_lock(&store->mutex);
		store->bulks[i] = mended;
		pthread_mutex_unlock(&store->mutex);
		bulk_release(&broken);
	}
	tree_release(&tree);
	pthread_mutex_unlock(&store->changing_bulk);
}

static int describe(const struct manifest_bulk *listed, struct bulk *current, struct bulk_family *family_r,
		    struct error *err)
{
	memcpy(family_r->name, listed->name, sizeof(family_r->name));
	family_r->generation = listed->generation;
	family_r->current = bulk_hold(current);
	family_r->previous_count = listed->version_count - 1;
	family_r->has_previous = family_r->previous_count > 0;
	family_r->previous_bytes = manifest_bulk_previous_bytes(listed);
	for (size_t i = 0; i < listed->versions[0].count; i++)
		family_r->lost_keys += listed->versions[0].runs[i].lost_keys;
	buf_append_slice(&family_r->note, buf_slice(&listed->note));
	return buf_check(&family_r->note, err);
}

int store_list_bulk(struct store *store, struct bulk_family **families_r, size_t *count_r, struct error *err)
{
	mend_versions(store);
	pthread_mutex_lock(&store->mutex);

	const struct manifest *manifest = &store->tree->manifest;
	size_t count = manifest->bulk_count;
	struct bulk_family *families = calloc(count + 1, sizeof(*families));
	int result = families ? 0 : error_no_memory(err);

	for (size_t i = 0; result == 0 && i < count; i++)
		result = describe(&manifest->bulks[i], store->bulks[i], &families[i], err);
	pthread_mutex_unlock(&store->mutex);
	if (result < 0)
		bulk_families_free(&families, count);
	*families_r = families;
	*count_r = families ? count : 0;
	return result;
}

void bulk_families_free(struct bulk_family **families, size_t count)
{
	for (size_t i = 0; *families && i < count; i++) {
		buf_free(&(*families)[i].note);
		bulk_release(&(*families)[i].current);
	}
	free(*families);
	*families = NULL;
}
