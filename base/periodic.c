#include "base/periodic.h"

#include <stdlib.h>

#include "base/thread.h"

struct periodic {
	periodic_task *task;
	void *context;
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	pthread_t thread;
	bool due, stopping;
};

static void *repeat(void *argument)
{
	struct periodic *periodic = argument;

	pthread_mutex_lock(&periodic->mutex);
	while (!periodic->stopping) {
		periodic->due = false;
		pthread_mutex_unlock(&periodic->mutex);
		uint64_t pause = periodic->task(periodic->context);

		pthread_mutex_lock(&periodic->mutex);
		while (!periodic->due && condition_wait(&periodic->changed, &periodic->mutex, pause))
			;
	}
	pthread_mutex_unlock(&periodic->mutex);
	return NULL;
}

int periodic_start(const char *name, periodic_task *task, void *context, struct periodic **periodic_r,
		   struct error *err)
{
	struct periodic *periodic = malloc(sizeof(*periodic));

	if (!periodic)
		return error_no_memory(err);
	*periodic = (struct periodic){ task, context, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };
	if (thread_start(&periodic->thread, name, repeat, periodic, err) < 0) {
		free(periodic);
		return -1;
	}
	*periodic_r = periodic;
	return 0;
}

static void rouse(struct periodic *periodic, bool to_stop)
{
	pthread_mutex_lock(&periodic->mutex);
	periodic->due = true;
	periodic->stopping |= to_stop;
	pthread_cond_signal(&periodic->changed);
	pthread_mutex_unlock(&periodic->mutex);
}

void periodic_stop(struct periodic **periodic)
{
	if (!*periodic)
		return;
	rouse(*periodic, true);
	pthread_join((*periodic)->thread, NULL);
	free(*periodic);
	*periodic = NULL;
}

void periodic_wake(struct periodic *periodic)
{
	rouse(periodic, false);
}
