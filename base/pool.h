/* Threads that take jobs in the order in which they came. Safe from many threads. */
#pragma once

#include <stddef.h>
#include <sys/queue.h>

#include "base/error.h"

struct pool_job {
	void (*run)(void *context);
	void *context;
	STAILQ_ENTRY(pool_job) link;
};

struct pool;

int pool_start(const char *name, size_t threads, struct pool **pool_r, struct error *err);
/* The jobs that wait are run first. */
void pool_stop(struct pool **pool);
/* The job must last until it begins. */
void pool_submit(struct pool *pool, struct pool_job *job);

/*
 * Calls `work` that many times at once, on the caller's thread and on others, and returns when all have ended. If no
 * thread can be had, the calls follow one another.
 */
void pool_run(const char *name, size_t count, void (*work)(void *context), void *context);
