/* Threads for work that may wait on the disk, so that the event loop never does. Call it only from the loop. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "base/error.h"

struct job {
	void (*run)(void *context); /* on a worker */
	void (*finish)(void *context, bool ran); /* back on the loop */
	void *context;
	STAILQ_ENTRY(job) link;
};

struct workers;

int workers_start(struct event_base *base, const char *name, size_t count, struct workers **workers_r,
		  struct error *err);
/* Waits for the jobs that are running. Those that have not begun are finished without being run. */
void workers_stop(struct workers **workers);

/* The job must last until it is finished. */
void workers_submit(struct workers *workers, struct job *job);
