/*
 * Each thread reads a chunk, prepares it and commits it, so a chunk seldom leaves its core. A thread that is early
 * leaves its chunk for the one before it to commit, and goes on with a second.
 */
#include "tools/input/pipeline.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/cpu.h"
#include "base/pool.h"

/* One reader cannot feed more. */
#define MOST_THREADS 16

#define SLOTS_A_THREAD 2

/* One chunk on its way. */
struct slot {
	void *worker;
	struct buf chunk;
	uint64_t turn;
	int result; /* as of records_next(); the end and a failure take a turn like any chunk */
	struct error err;
	bool waits; /* to be committed */
};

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
	struct slot *waiting[SLOTS_A_THREAD * MOST_THREADS]; /* by turn, but for the one being committed */
	atomic_bool failed;
};

/* False if there is no more to do after this. */
static bool prepare(struct pipeline *pipeline, struct slot *slot)
{
	const struct pipeline_job *job = pipeline->job;

	pthread_mutex_lock(&pipeline->reading);
	slot->result =
		pipeline->drained || pipeline->failed ? 0 : records_next(pipeline->records, &slot->chunk, &slot->err);
	pipeline->drained = slot->result <= 0;
	slot->turn = pipeline->chunks_read++;
	pthread_mutex_unlock(&pipeline->reading);
	if (slot->result > 0 && job->prepare(job->context, slot->worker, buf_slice(&slot->chunk), &slot->err) < 0)
		slot->result = -1;
	return slot->result > 0;
}

static void commit(struct pipeline *pipeline, struct slot *slot)
{
	const struct pipeline_job *job = pipeline->job;

	if (pipeline->failed || slot->result == 0 ||
	    (slot->result > 0 && job->commit(job->context, slot->worker, &slot->err) == 0))
		return;
	*pipeline->err = slot->err;
	pipeline->failed = true;
}

static struct slot **place_of(struct pipeline *pipeline, uint64_t turn)
{
	return &pipeline->waiting[turn % COUNT_OF(pipeline->waiting)];
}

/* Commits every chunk whose turn has come, unless another thread is at that already. */
static void hand_in(struct pipeline *pipeline, struct slot *slot)
{
	pthread_mutex_lock(&pipeline->turning);
	slot->waits = true;
	*place_of(pipeline, slot->turn) = slot;
	while ((slot = *place_of(pipeline, pipeline->turn))) {
		*place_of(pipeline, pipeline->turn) = NULL;
		pthread_mutex_unlock(&pipeline->turning);
		commit(pipeline, slot);
		pthread_mutex_lock(&pipeline->turning);
		slot->waits = false;
		pipeline->turn++;
		pthread_cond_broadcast(&pipeline->turned);
	}
	pthread_mutex_unlock(&pipeline->turning);
}

/* Waits until one of the two, which may be the same, is free. */
static struct slot *await_either(struct pipeline *pipeline, struct slot *first, struct slot *second)
{
	pthread_mutex_lock(&pipeline->turning);
	while (first->waits && second->waits)
		pthread_cond_wait(&pipeline->turned, &pipeline->turning);

	struct slot *free_slot = first->waits ? second : first;

	pthread_mutex_unlock(&pipeline->turning);
	return free_slot;
}

/* A thread that has no memory for its workers leaves the work to the others. */
static void work(void *argument)
{
	struct pipeline *pipeline = argument;
	size_t size = pipeline->job->worker_size;
	struct slot slots[SLOTS_A_THREAD] = { { calloc(1, size) }, { calloc(1, size) } };

	for (bool more = slots[0].worker && slots[1].worker; more;) {
		struct slot *slot = await_either(pipeline, &slots[0], &slots[1]);

		more = prepare(pipeline, slot);
		hand_in(pipeline, slot);
	}
	for (struct slot *slot = slots; slot < slots + SLOTS_A_THREAD; slot++) {
		if (await_either(pipeline, slot, slot)->worker)
			pipeline->job->release(slot->worker);
		free(slot->worker);
		buf_free(&slot->chunk);
	}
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
