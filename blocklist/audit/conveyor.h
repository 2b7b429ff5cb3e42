/* A bounded queue of byte strings, and the thread that consumes them. Safe from many threads. */
#pragma once

#include "base/coding.h"

struct conveyor_options {
	const char *thread_name;
	size_t capacity; /* in bytes, of what waits while the consumer works on as much again */
	uint64_t gather; /* how long an item may wait for company, in microseconds */
	/* Is given `count` items, in order, to be read with decode_slice(). */
	void (*consume)(void *context, struct decoder *items, size_t count);
	void *context;
};

struct conveyor_counters {
	uint64_t refused, waiting;
};

struct conveyor;

int conveyor_start(const struct conveyor_options *options, struct conveyor **conveyor_r, struct error *err);
/* What is waiting is consumed first. */
void conveyor_stop(struct conveyor **conveyor);

/* Never waits for the consumer: an item that does not fit is counted. */
void conveyor_push(struct conveyor *conveyor, struct slice item);
/* Returns once all that was pushed before has been consumed. */
void conveyor_drain(struct conveyor *conveyor);
struct conveyor_counters conveyor_get_counters(struct conveyor *conveyor);
