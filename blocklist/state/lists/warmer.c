#include "blocklist/state/lists/warmer.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/periodic.h"
#include "base/units.h"
#include "blocklist/state/lists/list_index.h"

#define REOPEN_INTERVAL (5 * SECOND)

struct warmer {
	struct store *store;
	void (*reopen)(void *context);
	void *context;
	pthread_mutex_t mutex; /* over `next` and `done` */
	struct view *next;
	struct periodic *task;
	atomic_bool paused, done;
	bool broken; /* a feed could not be opened */
	bool failed; /* a filter or set could not be read */
};

static void report(struct warmer *warmer, int result, const struct error *err)
{
	warmer->failed |= result < 0;
	if (result < 0 && !warmer->paused)
		log_error("warm", "%s; lookups there go to the tables", err->text);
}

/* Returns whether every feed could be opened. */
static bool warm(struct warmer *warmer, const struct view *view)
{
	bool whole = true;
	struct error err;

	warmer->failed = false;
	report(warmer, store_warm(warmer->store, &warmer->paused, &err), &err);
	for (size_t i = 0; i < view->list_count && !warmer->paused; i++) {
		struct backend *backend = view->lists[i].backend;

		if (!backend)
			continue;

		const struct error *failure = bulk_failure(view->lists[i].bulk);

		if (failure) {
			log_error("feed", "lookups in the list %s fail: %s", view->lists[i].settings.name,
				  failure->text);
			whole = false;
		} else if (!backend_is_warm(backend)) {
			report(warmer, backend_warm(backend, &warmer->paused, &err), &err);
		}
	}
	list_index_fill(view, &warmer->paused);
	return whole;
}

static uint64_t run(void *context)
{
	struct warmer *warmer = context;

	pthread_mutex_lock(&warmer->mutex);
	struct view *view = warmer->next;

	warmer->next = NULL;
	warmer->paused = warmer->paused && !view;
	pthread_mutex_unlock(&warmer->mutex);
	if (view) {
		warmer->broken = !warm(warmer, view);
		view_release(&view);
		pthread_mutex_lock(&warmer->mutex);
		warmer->done = !warmer->paused && !warmer->broken && !warmer->failed;
		pthread_mutex_unlock(&warmer->mutex);
	} else if (warmer->broken) {
		warmer->reopen(warmer->context);
	}
	return warmer->broken ? REOPEN_INTERVAL : PERIODIC_WHEN_WOKEN;
}

int warmer_start(struct store *store, void (*reopen)(void *context), void *context, struct warmer **warmer_r,
		 struct error *err)
{
	struct warmer *warmer = *warmer_r = malloc(sizeof(*warmer));

	if (!warmer)
		return error_no_memory(err);
	*warmer = (struct warmer){ store, reopen, context, PTHREAD_MUTEX_INITIALIZER };
	return periodic_start("warmer", run, warmer, &warmer->task, err);
}

void warmer_stop(struct warmer **warmer)
{
	if (!*warmer)
		return;
	warmer_give(*warmer, NULL);
	periodic_stop(&(*warmer)->task);
	view_release(&(*warmer)->next);
	free(*warmer);
	*warmer = NULL;
}

void warmer_give(struct warmer *warmer, struct view *view)
{
	pthread_mutex_lock(&warmer->mutex);
	struct view *unread = warmer->next;

	warmer->next = view ? view_hold(view) : NULL;
	warmer->paused = true;
	warmer->done = false;
	pthread_mutex_unlock(&warmer->mutex);
	view_release(&unread);
	if (view)
		periodic_wake(warmer->task);
}

bool warmer_succeeded(struct warmer *warmer)
{
	return warmer->done;
}
