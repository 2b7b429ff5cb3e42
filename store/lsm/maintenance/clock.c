#include "store/lsm/maintenance/clock.h"

#include "base/units.h"

#define GAP DAY
#define HOLD HOUR
#define NOTE_INTERVAL HOUR

/* For a manifest that does not give the last use. */
static uint64_t newest_write(const struct tree *tree)
{
	uint64_t newest = 0;

	for (size_t i = 0; i < tree->manifest.family_count; i++) {
		const struct manifest_family *listed = &tree->manifest.families[i];
		uint64_t in_memory = memstore_get_stats(tree->families[i].active).last_timestamp;

		for (size_t j = 0; j < listed->table_count; j++)
			if (listed->tables[j].newest_timestamp > newest)
				newest = listed->tables[j].newest_timestamp;
		if (in_memory > newest)
			newest = in_memory;
	}
	return newest;
}

void lsm_start_clock(struct store *store)
{
	uint64_t last_use = store->tree->manifest.last_use;

	if (!last_use)
		last_use = newest_write(store->tree);
	store->clock = (struct clock_watch){ { .last_use = last_use }, last_use, last_use };
}

/* The clock is read under the lock, or looks from either side of a jump could be judged out of order. */
static struct clock_watch look(struct store *store)
{
	struct clock_watch *clock = &store->clock;

	pthread_mutex_lock(&store->mutex);

	uint64_t now = env_now(store->env), monotonic = env_monotonic(store->env);

	if (store->watch_clock && clock->last_look && distance(now, clock->last_look) > GAP) {
		clock->seen.gaps++;
		clock->seen.gap_from = clock->last_look;
		clock->seen.gap_to = now;
		clock->hold_until = monotonic + HOLD;
	}

	uint64_t expected = clock->last_look + (monotonic - clock->last_monotonic);

	if (clock->last_monotonic && distance(now, expected) > CLOCK_TOLERANCE) {
		clock->seen.jumps++;
		clock->seen.jump = (struct clock_jump){ expected, now };
	}
	clock->last_monotonic = monotonic;
	clock->seen.now = clock->last_look = now;
	clock->seen.holding = monotonic < clock->hold_until;
	if (!clock->seen.holding)
		clock->trusted = now;

	struct clock_watch result = *clock;

	pthread_mutex_unlock(&store->mutex);
	return result;
}

void store_get_clock(struct store *store, struct store_clock *clock_r)
{
	*clock_r = look(store).seen;
}

uint64_t lsm_deleting_time(struct store *store)
{
	struct clock_watch clock = look(store);

	return clock.seen.holding ? 0 : clock.last_look;
}

uint64_t lsm_trusted_time(struct store *store)
{
	return look(store).trusted;
}

bool lsm_use_is_unnoted(struct store *store)
{
	AUTO(tree_release) struct tree *tree = lsm_hold_tree(store);
	bool unnoted =
		store->watch_clock && distance(lsm_trusted_time(store), tree->manifest.last_use) >= NOTE_INTERVAL;

	return unnoted;
}
