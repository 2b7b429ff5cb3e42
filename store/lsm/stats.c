#include "store/lsm/maintenance/schedule.h"

void store_get_stats(struct store *store, unsigned family, struct family_stats *stats_r)
{
	struct error ignored;
	int place = lsm_place_of(store, family, &ignored);

	*stats_r = (struct family_stats){ 0 };
	if (place < 0)
		return;

	AUTO(tree_release) struct tree *tree = lsm_hold_tree(store);
	const struct manifest_family *listed = &tree->manifest.families[place];
	const struct family_state *state = &store->families[place];

	stats_r->tables = listed->table_count;
	for (size_t i = 0; i < listed->table_count; i++) {
		stats_r->disk_bytes += listed->tables[i].bytes;
		stats_r->filter_bytes += listed->tables[i].filter_bytes;
		if (!i || listed->tables[i].oldest_timestamp < stats_r->oldest_timestamp)
			stats_r->oldest_timestamp = listed->tables[i].oldest_timestamp;
	}
	stats_r->memstore_bytes = memstore_get_stats(tree->families[place].active).bytes +
				  memstore_get_stats(tree->families[place].frozen).bytes;
	stats_r->pending_compaction_bytes = lsm_plan_due(store, tree, (size_t)place).bytes;
	stats_r->flushes = state->flushes;
	stats_r->compactions = state->compactions;
	stats_r->bytes_flushed = state->bytes_flushed;
	stats_r->bytes_compacted = state->bytes_compacted;
	cache_get_stats(state->cache, &stats_r->cache);
}

void store_get_bulk_cache_stats(struct store *store, struct cache_stats *stats_r)
{
	cache_get_stats(store->bulk_cache, stats_r);
}

int store_warm(struct store *store, const atomic_bool *stop, struct error *err)
{
	struct error later;
	int result = 0;

	store->warm = true;

	AUTO(tree_release) struct tree *tree = lsm_hold_tree(store);

	for (size_t i = 0; i < store->given_count; i++) {
		size_t place = store->places[i];

		for (size_t j = 0; j < tree->manifest.families[place].table_count && !(stop && *stop); j++)
			if (table_warm(tree->families[place].tables[j], result < 0 ? &later : err) < 0)
				result = -1;
	}
	return result;
}

uint64_t store_family_bytes(struct store *store, unsigned family)
{
	struct family_stats stats;

	store_get_stats(store, family, &stats);
	return stats.disk_bytes + stats.memstore_bytes;
}
