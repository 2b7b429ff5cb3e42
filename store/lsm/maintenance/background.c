#include "store/lsm/maintenance/background.h"

#include "base/log.h"
#include "base/pool.h"
#include "base/units.h"
#include "store/lsm/maintenance/clock.h"
#include "store/lsm/maintenance/compact.h"
#include "store/lsm/maintenance/edit.h"
#include "store/lsm/maintenance/flush.h"
#include "store/lsm/maintenance/obsolete.h"
#include "store/lsm/maintenance/reclaim.h"
#include "store/lsm/maintenance/reserve.h"

/* Cells expire, and readers let go of retired files, without anyone saying so. */
#define LOOK_INTERVAL SECOND
/* A large write fills the family of its rows, and that of its history. */
#define COMPACTIONS_AT_ONCE 2
#define BACKOFF_FIRST SECOND
#define BACKOFF_MAX (5 * MINUTE)

static bool may_try(struct store *store, const struct backoff *backoff)
{
	return !backoff->delay || env_monotonic(store->env) >= backoff->until;
}

static void note_outcome(struct store *store, struct backoff *backoff, int result, const char *event,
			 const struct error *err)
{
	if (result >= 0 || err->code == ECANCELED) {
		backoff->delay = 0;
		return;
	}
	backoff->delay = backoff->delay ? backoff->delay * 2 : BACKOFF_FIRST;
	if (backoff->delay > BACKOFF_MAX)
		backoff->delay = BACKOFF_MAX;
	backoff->until = env_monotonic(store->env) + backoff->delay;
	if (store->background)
		log_warning(event, "%s; trying again in %s", err->text, format_duration(backoff->delay).text);
}

static bool compact_family(struct store *store, size_t place)
{
	struct family_state *family = &store->families[place];
	struct error err;
	int result = 0;

	if (store->interrupted || pthread_mutex_trylock(&family->compacting) != 0)
		return false;
	if (may_try(store, &family->reclaim_backoff))
		note_outcome(store, &family->reclaim_backoff, lsm_reclaim(store, place, &err), "compaction_failed",
			     &err);
	if (may_try(store, &family->backoff)) {
		result = lsm_compact_due(store, place, &err);
		note_outcome(store, &family->backoff, result, "compaction_failed", &err);
	}
	pthread_mutex_unlock(&family->compacting);
	return result > 0;
}

/* The families take turns, so that a busy one does not starve the others. */
static void compact_all(void *context)
{
	struct store *store = context;

	for (bool busy = true; busy;) {
		busy = false;
		for (size_t i = 0; i < store->given_count; i++)
			busy |= compact_family(store, store->places[i]);
	}
}

static bool memory_is_overdue(struct store *store)
{
	AUTO(tree_release) struct tree *tree = lsm_hold_tree(store);
	uint64_t now = lsm_deleting_time(store);
	bool overdue = false;

	for (size_t i = 0; i < store->family_count; i++)
		overdue |= memstore_get_stats(tree->families[i].active).oldest_timestamp < lsm_overdue(store, i, now);
	return overdue;
}

static uint64_t compact_in_background(void *store)
{
	compact_all(store);
	return LOOK_INTERVAL;
}

static uint64_t flush_in_background(void *context)
{
	struct store *store = context;
	struct error err;

	if (may_try(store, &store->flush_backoff)) {
		int result = memory_is_overdue(store) ? lsm_flush_all(store, &err) : lsm_flush_frozen(store, &err);

		if (result == 0)
			result = lsm_note_use(store, &err);
		note_outcome(store, &store->flush_backoff, result, "flush_failed", &err);
	}
	periodic_wake(store->compactor);
	if (pthread_mutex_trylock(&store->writing) == 0) {
		if (store->wal)
			wal_note_sync(store->wal);
		pthread_mutex_unlock(&store->writing);
	}
	store_free_retired(store);
	lsm_tend_reserve(store);
	return LOOK_INTERVAL;
}

int lsm_start_background(struct store *store, struct error *err)
{
	store->background = true;
	if (periodic_start("compaction", compact_in_background, store, &store->compactor, err) < 0)
		return -1;
	return periodic_start("flush", flush_in_background, store, &store->flusher, err);
}

void lsm_stop_background(struct store *store)
{
	periodic_stop(&store->flusher);
	periodic_stop(&store->compactor);
}

void lsm_request_maintenance(struct store *store)
{
	struct error ignored;

	if (store->background)
		periodic_wake(store->flusher);
	else if (lsm_flush_frozen(store, &ignored) == 0)
		compact_all(store);
}

void lsm_request_compaction(struct store *store)
{
	if (store->background)
		periodic_wake(store->compactor);
	else
		compact_all(store);
}

int store_flush(struct store *store, struct error *err)
{
	if (lsm_flush_all(store, err) < 0 || lsm_delete_obsolete(store, err) < 0)
		return -1;
	lsm_request_maintenance(store);
	return 0;
}

void store_flush_if_full(struct store *store)
{
	struct tree *tree = lsm_hold_tree(store);
	bool full = lsm_is_full(store, tree);
	struct error ignored;

	tree_release(&tree);
	if (full && lsm_flush_all(store, &ignored) == 0)
		pool_run("compaction", COMPACTIONS_AT_ONCE, compact_all, store);
}
