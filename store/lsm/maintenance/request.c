/* The compactions that a caller asks for. */
#include "store/lsm/maintenance/compact.h"
#include "store/lsm/maintenance/flush.h"
#include "store/lsm/maintenance/obsolete.h"
#include "store/lsm/maintenance/reclaim.h"
#include "store/lsm/maintenance/reserve.h"

int store_compact(struct store *store, unsigned family, struct error *err)
{
	int place = lsm_place_of(store, family, err);

	if (store->interrupted)
		return error_code(err, ECANCELED, "the compaction was interrupted");
	if (place < 0 || lsm_flush_all(store, err) < 0)
		return -1;
	pthread_mutex_lock(&store->families[place].compacting);

	struct tree *tree = lsm_hold_tree(store);
	const struct manifest_family *listed = &tree->manifest.families[place];
	struct compaction_plan plan =
		plan_whole(listed->tables, listed->table_count, lsm_cutoff(store, (size_t)place, env_now(store->env)));

	tree_release(&tree);

	int result = lsm_compact(store, (size_t)place, plan, err);

	if (result == 0)
		result = lsm_reclaim(store, (size_t)place, err);
	pthread_mutex_unlock(&store->families[place].compacting);
	lsm_tend_reserve(store);
	/* Here the old files must be gone, and stay gone. */
	return result < 0 || lsm_delete_obsolete(store, err) < 0 ? -1 : env_sync_dir(store->env, store->dir, err);
}

static int trim_tables(struct store *store, size_t family, uint64_t before, uint64_t overdue, struct error *err)
{
	struct tree *tree = lsm_hold_tree(store);
	const struct manifest_family *listed = &tree->manifest.families[family];
	struct compaction_plan plan = plan_expiry(listed->tables, listed->table_count, before, overdue);

	tree_release(&tree);
	return lsm_compact(store, family, plan, err);
}

static int trim(struct store *store, size_t family, uint64_t before, struct error *err)
{
	struct tree *tree = lsm_hold_tree(store);
	bool in_memory = memstore_get_stats(tree->families[family].active).oldest_timestamp < before ||
			 memstore_get_stats(tree->families[family].frozen).oldest_timestamp < before;

	tree_release(&tree);
	/* A write that failed may be in the WAL alone, and would come back from there. */
	if ((in_memory || store->unsettled) && lsm_flush_all(store, err) < 0)
		return -1;
	return trim_tables(store, family, before, before, err);
}

int store_trim(struct store *store, unsigned family, uint64_t before, struct error *err)
{
	int place = lsm_place_of(store, family, err);

	if (place < 0 || lsm_need_writer(store, err) < 0)
		return -1;
	store->families[place].trimmed = true;
	pthread_mutex_lock(&store->families[place].compacting);

	int result = trim(store, (size_t)place, before, err);

	/* Dropping whole tables may make the room for the rest. */
	if (result < 0 && error_is_full_disk(err) && trim_tables(store, (size_t)place, before, 0, err) == 0)
		result = trim(store, (size_t)place, before, err);
	pthread_mutex_unlock(&store->families[place].compacting);
	return result;
}
