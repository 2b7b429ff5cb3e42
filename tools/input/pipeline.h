/* Works through records on every core, and keeps their order. */
#pragma once

#include "tools/input/records.h"

struct pipeline_job {
	void *context;
	/* Each thread has two workers of this size, which start as zeros and last from chunk to chunk. */
	size_t worker_size;
	/* Runs for many chunks at once. The chunk stays valid until it is committed. */
	int (*prepare)(const void *context, void *worker, struct slice chunk, struct error *err);
	/* Runs for one chunk at a time, in the order of the input, on any thread. */
	int (*commit)(void *context, void *worker, struct error *err);
	void (*release)(void *worker);
};

/* After a failure, all the chunks before it have been committed and none after it. */
int pipeline_run(struct records *records, const struct pipeline_job *job, struct error *err);
