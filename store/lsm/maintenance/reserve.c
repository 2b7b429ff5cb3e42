#include "store/lsm/maintenance/reserve.h"

#include <stdlib.h>

#include "base/units.h"
#include "store/lsm/files/layout.h"

/* The file grows by this much. Twice that is the room for new manifests and a new WAL. */
#define STEP (256 * KIB)
#define SPARE_MAX (16 * MIB)
#define RETRY_DELAY MINUTE

struct reserve_size {
	uint64_t least; /* for the flush of all that is in memory, which follows a write that has failed */
	uint64_t wanted; /* also to rewrite a table after a deletion, or for a batch that overwrites many cells */
};

static struct reserve_size measure(struct store *store, uint64_t coming)
{
	AUTO(tree_release) struct tree *tree = lsm_hold_tree(store);
	uint64_t memory = coming, lasting = coming;

	for (size_t i = 0; i < store->family_count; i++) {
		const struct manifest_family *listed = &tree->manifest.families[i];
		uint64_t bytes = memstore_get_stats(tree->families[i].active).bytes +
				 memstore_get_stats(tree->families[i].frozen).bytes;

		memory += bytes;
		for (size_t j = 0; j < listed->table_count; j++)
			bytes += listed->tables[j].bytes;
		lasting += store->families[i].time_to_live ? 0 : bytes;
	}

	uint64_t least = (memory / STEP + 2) * STEP;

	return (struct reserve_size){ least, least + smaller(3 * lasting, SPARE_MAX) / STEP * STEP };
}

static int open_reserve(struct store *store, struct file **file_r, struct error *err)
{
	uint64_t size = 0;
	bool failed = (file_open_in(store->env, store->dir, RESERVE_NAME, OPEN_UPDATE, file_r, err) < 0 &&
		       file_open_in(store->env, store->dir, RESERVE_NAME, OPEN_CREATE, file_r, err) < 0) ||
		      file_size(*file_r, &size, err) < 0;

	store->reserve_bytes = size;
	return failed ? -1 : 0;
}

/* Not synced: the room is taken by the write, and a file that a power cut shortens is grown again. */
static int grow(struct store *store, struct file *file, uint64_t wanted, struct error *err)
{
	char *zeros = calloc(1, STEP);
	int result = zeros ? 0 : error_no_memory(err);

	while (result == 0 && store->reserve_bytes < wanted)
		if ((result = file_write(file, zeros, STEP, store->reserve_bytes, err)) == 0)
			store->reserve_bytes += STEP;
	free(zeros);
	return result;
}

static int resize(struct store *store, struct reserve_size size, struct error *err)
{
	AUTO(file_close) struct file *file = NULL;
	uint64_t space;

	if (open_reserve(store, &file, err) < 0)
		return -1;
	if (store->reserve_bytes > 2 * size.wanted) {
		store->reserve_bytes = size.wanted;
		return file_truncate(file, size.wanted, err);
	}
	if (store->reserve_bytes >= size.wanted)
		return 0;
	if (env_free_space(store->env, store->dir, &space, err) < 0)
		return -1;
	if (store->reserve_bytes + space < size.least)
		return error_sys(err, ENOSPC, "cannot write %s", file->path);
	if (grow(store, file, size.least, err) < 0)
		return -1;
	/* It must not take back the room that it has just given to a compaction. */
	if (env_monotonic(store->env) >= store->reserve_retry && space >= 3 * (size.wanted - store->reserve_bytes) &&
	    grow(store, file, size.wanted, err) < 0)
		store->reserve_retry = env_monotonic(store->env) + RETRY_DELAY;
	return 0;
}

static int fill(struct store *store, struct reserve_size size, struct error *err)
{
	pthread_mutex_lock(&store->reserving);

	int result = store->reserve_loans ? error_sys(err, ENOSPC, "cannot write in %s", store->dir)
					  : resize(store, size, err);

	pthread_mutex_unlock(&store->reserving);
	return result < 0 && error_is_full_disk(err) ? -1 : 0;
}

void lsm_tend_reserve(struct store *store)
{
	struct error ignored;

	if (store->keep_reserve)
		fill(store, measure(store, 0), &ignored);
}

int lsm_require_reserve(struct store *store, uint64_t coming, struct error *err)
{
	struct reserve_size size = store->keep_reserve ? measure(store, coming) : (struct reserve_size){ 0 };

	return store->reserve_bytes >= size.wanted ? 0 : fill(store, size, err);
}

void lsm_borrow_reserve(struct store *store, const struct error *failure)
{
	store->reserve_loans++;
	lsm_take_reserve(store, failure);
}

void lsm_return_reserve(struct store *store)
{
	AUTO(file_close) struct file *file = NULL;
	struct error ignored;

	pthread_mutex_lock(&store->reserving);
	if (!--store->reserve_loans && store->keep_reserve && open_reserve(store, &file, &ignored) == 0)
		grow(store, file, measure(store, 0).wanted, &ignored);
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

	store->reserve_bytes = 0;
	pthread_mutex_unlock(&store->reserving);
	return freed;
}
