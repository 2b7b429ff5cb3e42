#include "milter/process/workers.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"

STAILQ_HEAD(jobs, job);

struct workers {
	pthread_mutex_t lock;
	pthread_cond_t submitted;
	struct jobs waiting, done;
	bool stopping;

	int bell; /* rung for the loop when a job is done */
	struct event *bell_event;
	size_t count;
	pthread_t threads[];
};

static void *work(void *argument)
{
	struct workers *workers = argument;

	pthread_mutex_lock(&workers->lock);
	while (!workers->stopping) {
		struct job *job = STAILQ_FIRST(&workers->waiting);

		if (!job) {
			pthread_cond_wait(&workers->submitted, &workers->lock);
			continue;
		}
		STAILQ_REMOVE_HEAD(&workers->waiting, link);
		pthread_mutex_unlock(&workers->lock);
		job->run(job->context);
		pthread_mutex_lock(&workers->lock);
		STAILQ_INSERT_TAIL(&workers->done, job, link);
		eventfd_write(workers->bell, 1);
	}
	pthread_mutex_unlock(&workers->lock);
	return NULL;
}

static void finish_all(struct workers *workers, struct jobs *from, bool ran)
{
	struct jobs jobs = STAILQ_HEAD_INITIALIZER(jobs);

	pthread_mutex_lock(&workers->lock);
	STAILQ_CONCAT(&jobs, from);
	pthread_mutex_unlock(&workers->lock);
	for (struct job *job = STAILQ_FIRST(&jobs), *next; job; job = next) {
		next = STAILQ_NEXT(job, link);
		job->finish(job->context, ran);
	}
}

static void on_bell(evutil_socket_t bell, short what, void *argument)
{
	struct workers *workers = argument;
	eventfd_t rings;

	eventfd_read(bell, &rings);
	finish_all(workers, &workers->done, true);
}

static int start(struct workers *workers, struct event_base *base, const char *name, size_t count, struct error *err)
{
	if (workers->bell < 0)
		return error_sys(err, errno, "cannot make an eventfd");
	workers->bell_event = event_new(base, workers->bell, EV_READ | EV_PERSIST, on_bell, workers);
	if (!workers->bell_event || event_add(workers->bell_event, NULL) < 0)
		return error_no_memory(err);
	for (; workers->count < count; workers->count++)
		if (thread_start(&workers->threads[workers->count], name, work, workers, err) < 0)
			return -1;
	return 0;
}

int workers_start(struct event_base *base, const char *name, size_t count, struct workers **workers_r,
		  struct error *err)
{
	struct workers *workers = calloc(1, sizeof(*workers) + count * sizeof(pthread_t));

	if (!workers)
		return error_no_memory(err);
	pthread_mutex_init(&workers->lock, NULL);
	condition_init(&workers->submitted);
	STAILQ_INIT(&workers->waiting);
	STAILQ_INIT(&workers->done);
	workers->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (start(workers, base, name, count, err) < 0) {
		workers_stop(&workers);
		return -1;
	}
	*workers_r = workers;
	return 0;
}

void workers_stop(struct workers **workers)
{
	struct workers *old = *workers;

	if (!old)
		return;
	pthread_mutex_lock(&old->lock);
	old->stopping = true;
	pthread_cond_broadcast(&old->submitted);
	pthread_mutex_unlock(&old->lock);
	for (size_t i = 0; i < old->count; i++)
		pthread_join(old->threads[i], NULL);
	finish_all(old, &old->done, true);
	finish_all(old, &old->waiting, false);

	if (old->bell_event)
		event_free(old->bell_event);
	if (old->bell >= 0)
		close(old->bell);
	pthread_cond_destroy(&old->submitted);
	pthread_mutex_destroy(&old->lock);
	free(old);
	*workers = NULL;
}

void workers_submit(struct workers *workers, struct job *job)
{
	pthread_mutex_lock(&workers->lock);
	STAILQ_INSERT_TAIL(&workers->waiting, job, link);
	pthread_cond_signal(&workers->submitted);
	pthread_mutex_unlock(&workers->lock);
}
