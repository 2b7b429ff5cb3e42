#include "store/lsm/maintenance/schedule.h"

#include "base/units.h"
#include "store/lsm/maintenance/clock.h"

/* A family that loses its oldest cells keeps each table within so many MemStores, or such a share of itself. */
#define SLICE_MEMSTORES 20
#define SLICES 8
/* Expired cells leave the disk within such a share of their time to live, and within a day. */
#define GRACE_SHARE 16

struct plan_limits lsm_plan_limits(const struct store *store, const struct tree *tree, size_t family)
{
	const struct family_state *state = &store->families[family];
	const struct manifest_family *listed = &tree->manifest.families[family];
	struct plan_limits limits = { state->memstore_bytes / 16, UINT64_MAX };
	uint64_t share = 0, least = state->memstore_bytes * SLICE_MEMSTORES;

	for (size_t i = 0; i < listed->table_count; i++)
		share += listed->tables[i].bytes / SLICES;
	if (state->time_to_live || state->trimmed)
		limits.largest = share > least ? share : least;
	return limits;
}

/* The place after the last damaged table. The newer ones can still be merged among themselves. */
static size_t first_sound(const struct tree *tree, size_t family, size_t from, size_t to)
{
	while (to > from && !table_is_damaged(tree->families[family].tables[to - 1]))
		to--;
	return to;
}

struct compaction_plan lsm_plan_merge(const struct store *store, const struct tree *tree, size_t family)
{
	const struct manifest_family *listed = &tree->manifest.families[family];

	if (!memchr(store->places, (int)family, store->given_count))
		return (struct compaction_plan){ 0 };
	return plan_merge(listed->tables, listed->table_count, first_sound(tree, family, 0, listed->table_count),
			  lsm_plan_limits(store, tree, family));
}

uint64_t lsm_overdue(const struct store *store, size_t family, uint64_t now)
{
	uint64_t grace = store->families[family].time_to_live / GRACE_SHARE;
	uint64_t cutoff = lsm_cutoff(store, family, now);

	if (grace > DAY)
		grace = DAY;
	return cutoff > grace ? cutoff - grace : 0;
}

struct compaction_plan lsm_plan_due(struct store *store, const struct tree *tree, size_t family)
{
	const struct manifest_family *listed = &tree->manifest.families[family];
	uint64_t now = lsm_deleting_time(store), cutoff = lsm_cutoff(store, family, now);
	struct compaction_plan plan = plan_expiry(listed->tables, listed->table_count, cutoff, 0);

	/* Dropping needs no room and no reading, so it is done by itself. */
	if (plan.count)
		return plan;
	plan = plan_expiry(listed->tables, listed->table_count, cutoff, lsm_overdue(store, family, now));
	if (plan.count && first_sound(tree, family, 0, plan.count) == 0)
		return plan;
	plan = lsm_plan_merge(store, tree, family);
	plan.cutoff = cutoff;
	return plan;
}
