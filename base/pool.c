#include "base/pool.h"

#include <stdlib.h>

#include "base/thread.h"

struct pool {
	pthread_mutex_t mutex;
	pthread_cond_t submitted;
	STAILQ_HEAD(, pool_job) waiting;
	bool stopping;
	size_t count;
	pthread_t threads[];
};

static void *take_jobs(void *argument)
{
	struct pool *pool = argument;

	pthread_mutex_lock(&pool->mutex);
	for (struct pool_job *job; (job = STAILQ_FIRST(&pool->waiting)) || !pool->stopping;) {
		if (!job) {
			pthread_cond_wait(&pool->submitted, &pool->mutex);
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
	struct pool *pool = *pool_r = calloc(1, sizeof(*pool) + threads * sizeof(pthread_t));

	if (!pool)
		return error_no_memory(err);
	*pool = (struct pool){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };
	STAILQ_INIT(&pool->waiting);
	for (; pool->count < threads; pool->count++) {
		if (thread_start(&pool->threads[pool->count], name, take_jobs, pool, err) < 0) {
			pool_stop(pool_r);
			return -1;
		}
	}
	return 0;
}

void pool_stop(struct pool **pool)
{
	if (!*pool)
		return;
	pthread_mutex_lock(&(*pool)->mutex);
	(*pool)->stopping = true;
	pthread_cond_broadcast(&(*pool)->submitted);
	pthread_mutex_unlock(&(*pool)->mutex);
	for (size_t i = 0; i < (*pool)->count; i++)
		pthread_join((*pool)->threads[i], NULL);
	free(*pool);
	*pool = NULL;
}

void pool_submit(struct pool *pool, struct pool_job *job)
{
	pthread_mutex_lock(&pool->mutex);
	STAILQ_INSERT_TAIL(&pool->waiting, job, link);
	pthread_mutex_unlock(&pool->mutex);
	pthread_cond_signal(&pool->submitted);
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
