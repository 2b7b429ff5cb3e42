#include "store/lsm/upkeep/background.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/units.h"
#include "store/lsm/upkeep/compact.h"
#include "store/lsm/upkeep/flush.h"
#include "store/lsm/upkeep/sweep.h"

/* Cells expire, and readers let go of retired files, without anyone saying so. */
#define LOOK_INTERVAL SECOND
#define BACKOFF_FIRST SECOND
#define BACKOFF_MAX (5 * MINUTE)

struct worker {
	struct store *store;
	void (*work)(struct store *store);
	pthread_t thread;
	bool started, wanted;
};

struct background {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	bool stopping;
	struct worker flusher, compactor;
	struct backoff flush_backoff;
};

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
	if (may_try(store, &family->backoff)) {
		result = lsm_compact_due(store, place, &err);
		note_outcome(store, &family->backoff, result, "compaction_failed", &err);
	}
	pthread_mutex_unlock(&family->compacting);
	return result > 0;
}

/* The families take turns, so that a busy one does not starve the others. */
static void compact_all(struct store *store)
{
	for (bool busy = true; busy;) {
		busy = false;
		for (size_t i = 0; i < store->given_count; i++)
			busy |= compact_family(store, store->places[i]);
	}
}

static bool memory_is_overdue(struct store *store)
{
	struct layers *layers = lsm_hold_layers(store);
	uint64_t now = env_now(store->env);
	bool overdue = false;

	for (size_t i = 0; i < store->family_count; i++)
		overdue |= memstore_get_stats(layers->families[i].active).oldest_timestamp < lsm_overdue(store, i, now);
	layers_release(&layers);
	return overdue;
}

static void wake(struct background *background, struct worker *worker)
{
	pthread_mutex_lock(&background->mutex);
	worker->wanted = true;
	pthread_cond_broadcast(&background->changed);
	pthread_mutex_unlock(&background->mutex);
}

static void flush_in_background(struct store *store)
{
	struct background *background = store->background;
	struct error err;

	if (may_try(store, &background->flush_backoff)) {
		int result = memory_is_overdue(store) ? lsm_flush_all(store, &err) : lsm_flush_frozen(store, &err);

		note_outcome(store, &background->flush_backoff, result, "flush_failed", &err);
	}
	wake(background, &background->compactor);
	if (pthread_mutex_trylock(&store->writing) == 0) {
		if (store->wal)
			wal_mark_header(store->wal);
		pthread_mutex_unlock(&store->writing);
	}
	store_free_retired(store);
}

static void *run_worker(void *argument)
{
	struct worker *worker = argument;
	struct background *background = worker->store->background;

	pthread_mutex_lock(&background->mutex);
	while (!background->stopping) {
		if (!worker->wanted && condition_wait(&background->changed, &background->mutex, LOOK_INTERVAL))
			continue;
		worker->wanted = false;
		pthread_mutex_unlock(&background->mutex);
		worker->work(worker->store);
		pthread_mutex_lock(&background->mutex);
	}
	pthread_mutex_unlock(&background->mutex);
	return NULL;
}

static int start_worker(struct worker *worker, const char *name, struct error *err)
{
	worker->started = thread_start(&worker->thread, name, run_worker, worker, err) == 0;
	return worker->started ? 0 : -1;
}

int lsm_start_background(struct store *store, struct error *err)
{
	struct background *background = calloc(1, sizeof(*background));

	if (!background)
		return error_no_memory(err);
	pthread_mutex_init(&background->mutex, NULL);
	condition_init(&background->changed);
	background->flusher = (struct worker){ store, flush_in_background, .wanted = true };
	background->compactor = (struct worker){ store, compact_all };
	store->background = background;
	if (start_worker(&background->flusher, "flush", err) < 0)
		return -1;
	return start_worker(&background->compactor, "compaction", err);
}

void lsm_stop_background(struct store *store)
{
	struct background *background = store->background;

	if (!background)
		return;
	pthread_mutex_lock(&background->mutex);
	background->stopping = true;
	pthread_cond_broadcast(&background->changed);
	pthread_mutex_unlock(&background->mutex);
	if (background->flusher.started)
		pthread_join(background->flusher.thread, NULL);
	if (background->compactor.started)
		pthread_join(background->compactor.thread, NULL);
	pthread_cond_destroy(&background->changed);
	pthread_mutex_destroy(&background->mutex);
	free(background);
	store->background = NULL;
}

void lsm_request_upkeep(struct store *store)
{
	struct error ignored;

	if (store->background)
		wake(store->background, &store->background->flusher);
	else if (lsm_flush_frozen(store, &ignored) == 0)
		compact_all(store);
}
