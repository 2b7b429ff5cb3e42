#include "base/pool.h"

#include <stdlib.h>

#include "base/thread.h"

struct worker {
	struct pool *pool;
	pthread_t thread;
	pthread_cond_t woken;
	bool is_idle;
	struct worker *next_idle;
};

struct pool {
	pthread_mutex_t mutex;
	struct worker *idle; /* the latest first, since its memory is still in the processor's cache */
	STAILQ_HEAD(, pool_job) waiting;
	bool stopping;
	size_t count;
	struct worker workers[];
};

static void *take_jobs(void *argument)
{
	struct worker *worker = argument;
	struct pool *pool = worker->pool;

	pthread_mutex_lock(&pool->mutex);
	for (struct pool_job *job; (job = STAILQ_FIRST(&pool->waiting)) || !pool->stopping;) {
		if (!job) {
			worker->next_idle = pool->idle;
			pool->idle = worker;
			for (worker->is_idle = true; worker->is_idle;)
				pthread_cond_wait(&worker->woken, &pool->mutex);
			continue;
		}
		STAILQ_REMOVE_HEAD(&pool->waiting, link);
		pthread_mutex_unlock(&pool->mutex);
		job->run(job->context);
		pthread_mutex_lock(&pool->mutex);
	}
	pthread_mutex_unlock(&pool->mutex);
	return NULL;
}

int pool_start(const char *name, size_t threads, struct pool **pool_r, struct error *err)
{
	struct pool *pool = *pool_r = calloc(1, sizeof(*pool) + threads * sizeof(struct worker));

	if (!pool)
		return error_no_memory(err);
	*pool = (struct pool){ PTHREAD_MUTEX_INITIALIZER };
	STAILQ_INIT(&pool->waiting);
	for (; pool->count < threads; pool->count++) {
		struct worker *worker = &pool->workers[pool->count];

		*worker = (struct worker){ pool, .woken = PTHREAD_COND_INITIALIZER };
		if (thread_start(&worker->thread, name, take_jobs, worker, err) < 0) {
			pool_stop(pool_r);
			return -1;
		}
	}
	return 0;
}

/* Under the mutex. The caller must signal the worker, if there is one. */
static struct worker *take_idle(struct pool *pool)
{
	struct worker *worker = pool->idle;

	if (worker) {
		pool->idle = worker->next_idle;
		worker->is_idle = false;
	}
	return worker;
}

void pool_stop(struct pool **pool)
{
	if (!*pool)
		return;
	pthread_mutex_lock(&(*pool)->mutex);
	(*pool)->stopping = true;
	for (struct worker *worker; (worker = take_idle(*pool));)
		pthread_cond_signal(&worker->woken);
	pthread_mutex_unlock(&(*pool)->mutex);
	for (size_t i = 0; i < (*pool)->count; i++)
		pthread_join((*pool)->workers[i].thread, NULL);
	free(*pool);
	*pool = NULL;
}

void pool_submit(struct pool *pool, struct pool_job *job)
{
	pthread_mutex_lock(&pool->mutex);
	STAILQ_INSERT_TAIL(&pool->waiting, job, link);
	struct worker *worker = take_idle(pool);

	pthread_mutex_unlock(&pool->mutex);
	if (worker)
		pthread_cond_signal(&worker->woken);
}

void pool_run(const char *name, size_t count, void (*work)(void *context), void *context)
{
	struct pool_job *jobs = count > 1 ? calloc(count, sizeof(*jobs)) : NULL;
	struct pool *pool = NULL;
	struct error ignored;

	if (jobs && pool_start(name, count - 1, &pool, &ignored) == 0) {
		while (count > 1) {
			jobs[--count] = (struct pool_job){ work, context };
			pool_submit(pool, &jobs[count]);
		}
	}
	while (count--)
		work(context);
	pool_stop(&pool);
	free(jobs);
}
