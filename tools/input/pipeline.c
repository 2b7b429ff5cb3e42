/* Each thread reads a chunk, prepares it, waits for its turn and commits it, so a chunk never leaves its core. */
#include "tools/input/pipeline.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/cpu.h"
#include "base/pool.h"

/* One reader cannot feed more. */
#define MOST_THREADS 16

struct pipeline {
	const struct pipeline_job *job;
	struct error *err;

	pthread_mutex_t reading;
	struct records *records;
	uint64_t chunks_read;
	bool drained;

	pthread_mutex_t turning;
	pthread_cond_t turned;
	uint64_t turn;
	atomic_bool failed;
};

/* Returns as records_next(). The end and a failure take a turn like any chunk. */
static int read_chunk(struct pipeline *pipeline, struct buf *chunk, uint64_t *turn_r, struct error *err)
{
	pthread_mutex_lock(&pipeline->reading);

	int result = pipeline->drained || pipeline->failed ? 0 : records_next(pipeline->records, chunk, err);

	pipeline->drained = result <= 0;
	*turn_r = pipeline->chunks_read++;
	pthread_mutex_unlock(&pipeline->reading);
	return result;
}

static void await_turn(struct pipeline *pipeline, uint64_t turn)
{
	pthread_mutex_lock(&pipeline->turning);
	while (pipeline->turn != turn)
		pthread_cond_wait(&pipeline->turned, &pipeline->turning);
	pthread_mutex_unlock(&pipeline->turning);
}

static void pass_turn(struct pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->turning);
	pipeline->turn++;
	pthread_cond_broadcast(&pipeline->turned);
	pthread_mutex_unlock(&pipeline->turning);
}

/* False when there is no more to do. */
static bool do_chunk(struct pipeline *pipeline, void *worker, struct buf *chunk)
{
	const struct pipeline_job *job = pipeline->job;
	struct error err;
	uint64_t turn;
	int result = read_chunk(pipeline, chunk, &turn, &err);

	if (result > 0 && job->prepare(job->context, worker, buf_slice(chunk), &err) < 0)
		result = -1;
	await_turn(pipeline, turn);
	if (result > 0 && !pipeline->failed && job->commit(job->context, worker, &err) < 0)
		result = -1;
	if (result < 0 && !pipeline->failed) {
		*pipeline->err = err;
		pipeline->failed = true;
	}
	pass_turn(pipeline);
	return result > 0;
}

/* A thread that has no memory for its worker leaves the work to the others. */
static void work(void *argument)
{
	struct pipeline *pipeline = argument;
	void *worker = calloc(1, pipeline->job->worker_size);
	AUTO(buf_free) struct buf chunk = { 0 };

	if (!worker)
		return;
	while (do_chunk(pipeline, worker, &chunk))
		continue;
	pipeline->job->release(worker);
	free(worker);
}

int pipeline_run(struct records *records, const struct pipeline_job *job, struct error *err)
{
	struct pipeline pipeline = {
		.job = job,
		.err = err,
		.records = records,
		.reading = PTHREAD_MUTEX_INITIALIZER,
		.turning = PTHREAD_MUTEX_INITIALIZER,
		.turned = PTHREAD_COND_INITIALIZER,
	};

	pool_run("filter", smaller(cpu_count(), MOST_THREADS), work, &pipeline);
	if (pipeline.failed)
		return -1;
	return pipeline.drained ? 0 : error_no_memory(err);
}
