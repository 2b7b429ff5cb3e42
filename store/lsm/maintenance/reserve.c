#include "store/lsm/maintenance/reserve.h"

#include <stdlib.h>

#include "base/units.h"
#include "store/lsm/files/layout.h"

/* The file grows by this much, which is also the room for new manifests and a new WAL. */
#define STEP (256 * KIB)
#define REWRITE_MAX (16 * MIB)
#define RETRY_DELAY MINUTE

/* A write that has failed is followed by a flush of all that is in memory, and a deletion by the rewrite of a table. */
static uint64_t wanted_bytes(struct store *store)
{
	AUTO(tree_release) struct tree *tree = lsm_hold_tree(store);
	uint64_t memory = 0, rewrite = 0;

	for (size_t i = 0; i < store->family_count; i++) {
		const struct manifest_family *listed = &tree->manifest.families[i];

		memory += memstore_get_stats(tree->families[i].active).bytes +
			  memstore_get_stats(tree->families[i].frozen).bytes;
		for (size_t j = 0; !store->families[i].time_to_live && j < listed->table_count; j++)
			if (listed->tables[j].bytes > rewrite)
				rewrite = listed->tables[j].bytes;
	}
	return (memory + (rewrite < REWRITE_MAX ? rewrite : REWRITE_MAX) + STEP + STEP / 2) / STEP * STEP;
}

/* Not synced: the room is taken by the write, and a file that a power cut shortens is grown again. */
static int grow(struct file *file, uint64_t size, uint64_t wanted, struct error *err)
{
	char *zeros = calloc(1, STEP);
	struct error ignored;
	int result = zeros ? 0 : error_no_memory(err);

	for (uint64_t at = size; result == 0 && at < wanted; at += STEP)
		result = file_write(file, zeros, STEP, at, err);
	free(zeros);
	if (result < 0)
		file_truncate(file, size, &ignored);
	return result;
}

static int resize(struct store *store, uint64_t wanted, struct error *err)
{
	AUTO(file_close) struct file *file = NULL;
	uint64_t size, space;

	if ((file_open_in(store->env, store->dir, RESERVE_NAME, OPEN_UPDATE, &file, err) < 0 &&
	     file_open_in(store->env, store->dir, RESERVE_NAME, OPEN_CREATE, &file, err) < 0) ||
	    file_size(file, &size, err) < 0)
		return -1;
	if (size >= wanted)
		return size > 2 * wanted ? file_truncate(file, wanted, err) : 0;
	if (env_free_space(store->env, store->dir, &space, err) < 0)
		return -1;
	/* It must not take back the room that it has just given. */
	return space >= 3 * (wanted - size) ? grow(file, size, wanted, err) : 0;
}

void lsm_tend_reserve(struct store *store)
{
	struct error ignored;

	if (!store->keep_reserve)
		return;
	pthread_mutex_lock(&store->reserving);
	if (env_monotonic(store->env) >= store->reserve_retry && resize(store, wanted_bytes(store), &ignored) < 0)
		store->reserve_retry = env_monotonic(store->env) + RETRY_DELAY;
	pthread_mutex_unlock(&store->reserving);
}

bool lsm_take_reserve(struct store *store, const struct error *failure)
{
	AUTO(file_close) struct file *file = NULL;
	struct error ignored;
	uint64_t size = 0;

	if (!error_is_full_disk(failure))
		return false;
	pthread_mutex_lock(&store->reserving);

	bool freed = file_open_in(store->env, store->dir, RESERVE_NAME, OPEN_READ, &file, &ignored) == 0 &&
		     file_size(file, &size, &ignored) == 0 && size &&
		     layout_remove(store->env, store->dir, RESERVE_NAME, &ignored) == 0;

	pthread_mutex_unlock(&store->reserving);
	return freed;
}
