#include "store/lsm/maintenance/flush.h"

#include "store/lsm/files/layout.h"
#include "store/lsm/maintenance/clock.h"
#include "store/lsm/maintenance/edit.h"
#include "store/lsm/maintenance/obsolete.h"
#include "store/lsm/maintenance/rewrite.h"

struct flush {
	struct table_info tables[FAMILIES_MAX]; /* with the number 0 where a family needed none */
	uint64_t cells;
};

int lsm_write_memstore(struct store *store, const struct tree *tree, size_t family, struct memstore *memstore,
		       const char *dir, bool bottom, struct table_info *table, struct error *err)
{
	struct rewrite rewrite = { .family = family, .dir = dir, .bottom = bottom, .outputs = table };
	int result = 0;

	table->keys = memstore_get_stats(memstore).cells;
	if (table->keys) {
		rewrite.cutoff = lsm_cutoff(store, family, lsm_deleting_time(store));
		rewrite.output_count = 1;
		result = tree_open_memstore(tree, family, memstore, &rewrite.source, err) < 0
				 ? -1
				 : lsm_rewrite(store, &rewrite, err);
	}
	cell_cursor_close(&rewrite.source);
	if (!rewrite.output_count)
		table->number = 0;
	return result;
}

static int change_flushed(struct tree *next, void *context, struct error *err)
{
	const struct flush *flush = context;

	for (size_t i = 0; i < next->manifest.family_count; i++) {
		struct manifest_family *listed = &next->manifest.families[i];

		memstore_release(&next->families[i].frozen);
		if (flush->tables[i].number &&
		    manifest_splice_tables(listed, listed->table_count, 0, &flush->tables[i], 1, err) < 0)
			return -1;
	}
	next->manifest.frozen_wal = 0;
	next->manifest.flushed_sequence += flush->cells;
	return 0;
}

static int flush_tree(struct store *store, const struct tree *tree, struct error *err)
{
	uint64_t first = lsm_number_outputs(store, &store->flush_outputs, store->family_count);
	struct flush flush = { 0 };

	for (size_t i = 0; i < store->family_count; i++) {
		struct memstore *frozen = tree->families[i].frozen;
		bool bottom = !tree->manifest.families[i].table_count;

		flush.tables[i].number = first + i;
		flush.cells += memstore_get_stats(frozen).cells;
		if (lsm_write_memstore(store, tree, i, frozen, store->dir, bottom, &flush.tables[i], err) < 0)
			return -1;
	}
	if (lsm_edit(store, &(struct edit){ change_flushed, &flush }, err) < 0)
		return -1;
	for (size_t i = 0; i < store->family_count; i++) {
		store->families[i].flushes += flush.tables[i].number != 0;
		store->families[i].bytes_flushed += flush.tables[i].bytes;
	}
	return 0;
}

int lsm_flush_frozen(struct store *store, struct error *err)
{
	struct error ignored;

	pthread_mutex_lock(&store->flushing);

	struct tree *tree = lsm_hold_tree(store);
	bool frozen = tree->manifest.frozen_wal;
	int result = frozen ? flush_tree(store, tree, err) : 0;

	tree_release(&tree);
	lsm_number_outputs(store, &store->flush_outputs, 0);
	pthread_mutex_unlock(&store->flushing);
	if (frozen)
		lsm_delete_obsolete(store, &ignored);
	if (frozen && result == 0)
		lsm_warm_new_tables(store);
	return result;
}

int lsm_commit_wal(struct store *store, bool sync, struct error *err)
{
	if (wal_commit(store->wal, sync, err) == 0)
		return 0;
	/* After a failed sync the kernel may have dropped the pages, so a retry would prove nothing. */
	wal_close(&store->wal);
	store->unsettled = true;
	return -1;
}

bool lsm_is_full(const struct store *store, const struct tree *tree)
{
	for (size_t i = 0; i < store->family_count; i++)
		if (memstore_get_stats(tree->families[i].active).bytes >= store->families[i].memstore_bytes)
			return true;
	return false;
}

static int change_frozen(struct tree *next, void *context, struct error *err)
{
	const struct store *store = context;

	next->manifest.frozen_wal = next->manifest.active_wal;
	next->manifest.active_wal = store->wal_outputs.first;
	for (size_t i = 0; i < next->manifest.family_count; i++) {
		struct family_tree *family = &next->families[i];

		if (next->manifest.frozen_wal)
			family->frozen = memstore_hold(family->active);
		memstore_release(&family->active);
		if (memstore_create(store->families[i].memstore_bytes, &family->active, err) < 0)
			return -1;
	}
	return 0;
}

int lsm_freeze(struct store *store, struct error *err)
{
	struct wal *wal = NULL;
	char path[PATH_MAX];

	/* The old WAL is synced first, so that a power cut cannot keep later writes and lose earlier ones. */
	if (lsm_flush_frozen(store, err) < 0 || (store->wal && lsm_commit_wal(store, true, err) < 0))
		return -1;

	uint64_t number = lsm_number_outputs(store, &store->wal_outputs, 1);

	if (layout_path(store->dir, NUMBERED_WAL, number, path, err) < 0 ||
	    wal_create(store->env, path, number, &wal, err) < 0 ||
	    lsm_edit(store, &(struct edit){ change_frozen, store }, err) < 0) {
		wal_close(&wal);
		lsm_end_outputs(store, &store->wal_outputs);
		return -1;
	}
	lsm_number_outputs(store, &store->wal_outputs, 0);
	if (store->wal)
		wal_note_sync(store->wal);
	wal_close(&store->wal);
	store->wal = wal;
	return 0;
}

static bool is_wal_given_up(struct store *store)
{
	AUTO(tree_release) struct tree *tree = lsm_hold_tree(store);
	bool given_up = tree->manifest.active_wal && !store->wal;

	return given_up;
}

int lsm_settle(struct store *store, struct error *err)
{
	if (!store->unsettled)
		return 0;
	if ((is_wal_given_up(store) && lsm_freeze(store, err) < 0) || lsm_flush_frozen(store, err) < 0 ||
	    lsm_secure_manifest(store, err) < 0)
		return -1;
	store->unsettled = false;
	return 0;
}

static int freeze_if_written(struct store *store, struct error *err)
{
	struct tree *tree = lsm_hold_tree(store);
	uint64_t cells = 0;

	for (size_t i = 0; i < store->family_count; i++)
		cells += memstore_get_stats(tree->families[i].active).cells;
	tree_release(&tree);
	if (is_wal_given_up(store))
		return lsm_settle(store, err);
	return cells ? lsm_freeze(store, err) : 0;
}

int lsm_flush_all(struct store *store, struct error *err)
{
	/* What is frozen already goes first, so that writers need not wait for it. */
	if (lsm_need_writer(store, err) < 0 || lsm_flush_frozen(store, err) < 0)
		return -1;
	pthread_mutex_lock(&store->writing);

	int result = freeze_if_written(store, err);

	pthread_mutex_unlock(&store->writing);
	return result < 0 ? -1 : lsm_flush_frozen(store, err);
}
