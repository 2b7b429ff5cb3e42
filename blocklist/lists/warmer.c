#include "blocklist/lists/warmer.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/units.h"

#define REOPEN_INTERVAL (5 * SECOND)

struct warmer {
	struct store *store;
	void (*reopen)(void *context);
	void *context;
	pthread_t thread;
	pthread_mutex_t mutex;
	pthread_cond_t wake;
	struct view *next;
	atomic_bool paused;
	bool done, stopping;
};

static void report(struct warmer *warmer, int result, const struct error *err)
{
	if (result < 0 && !warmer->paused)
		log_error("warm", "%s; lookups there go to the tables", err->text);
}

/* Returns whether every feed could be opened. */
static bool warm(struct warmer *warmer, const struct view *view)
{
	bool whole = true;
	struct error err;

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
	return whole;
}

/* The caller holds the mutex. */
static void idle(struct warmer *warmer, bool whole)
{
	if (whole) {
		pthread_cond_wait(&warmer->wake, &warmer->mutex);
	} else if (!condition_wait(&warmer->wake, &warmer->mutex, REOPEN_INTERVAL)) {
		pthread_mutex_unlock(&warmer->mutex);
		warmer->reopen(warmer->context);
		pthread_mutex_lock(&warmer->mutex);
	}
}

static void *run(void *argument)
{
	struct warmer *warmer = argument;
	bool whole = true;

	pthread_mutex_lock(&warmer->mutex);
	while (!warmer->stopping) {
		struct view *view = warmer->next;

		if (!view) {
			idle(warmer, whole);
			continue;
		}
		warmer->next = NULL;
		warmer->paused = false;
		pthread_mutex_unlock(&warmer->mutex);
		whole = warm(warmer, view);
		view_release(&view);
		pthread_mutex_lock(&warmer->mutex);
		warmer->done = !warmer->paused;
	}
	pthread_mutex_unlock(&warmer->mutex);
	return NULL;
}

static void destroy(struct warmer *warmer)
{
	view_release(&warmer->next);
	pthread_cond_destroy(&warmer->wake);
	pthread_mutex_destroy(&warmer->mutex);
	free(warmer);
}

int warmer_start(struct store *store, void (*reopen)(void *context), void *context, struct warmer **warmer_r,
		 struct error *err)
{
	struct warmer *warmer = calloc(1, sizeof(*warmer));

	if (!warmer)
		return error_no_memory(err);
	warmer->store = store;
	warmer->reopen = reopen;
	warmer->context = context;
	pthread_mutex_init(&warmer->mutex, NULL);
	condition_init(&warmer->wake);
	if (thread_start(&warmer->thread, "warmer", run, warmer, err) < 0) {
		destroy(warmer);
		return -1;
	}
	*warmer_r = warmer;
	return 0;
}

static void direct(struct warmer *warmer, struct view *next, bool stopping)
{
	pthread_mutex_lock(&warmer->mutex);

	struct view *unread = warmer->next;

	warmer->next = next;
	warmer->paused = true;
	warmer->done = false;
	warmer->stopping |= stopping;
	pthread_cond_signal(&warmer->wake);
	pthread_mutex_unlock(&warmer->mutex);
	view_release(&unread);
}

void warmer_stop(struct warmer **warmer)
{
	if (!*warmer)
		return;
	direct(*warmer, NULL, true);
	pthread_join((*warmer)->thread, NULL);
	destroy(*warmer);
	*warmer = NULL;
}

void warmer_pause(struct warmer *warmer)
{
	direct(warmer, NULL, false);
}

void warmer_give(struct warmer *warmer, struct view *view)
{
	direct(warmer, view_hold(view), false);
}

bool warmer_is_done(struct warmer *warmer)
{
	pthread_mutex_lock(&warmer->mutex);

	bool done = warmer->done;

	pthread_mutex_unlock(&warmer->mutex);
	return done;
}
