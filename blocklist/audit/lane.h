/* A bounded queue of byte strings, and the thread that consumes them. Safe from many threads. */
#pragma once

#include "base/coding.h"

struct lane_options {
	const char *thread_name;
	size_t capacity; /* in bytes, of what waits while the consumer works on as much again */
	uint64_t gather; /* how long an item may wait for company, in microseconds */
	/* Is given `count` items, in order, to be read with decode_slice(). */
	void (*consume)(void *context, struct decoder *items, size_t count);
	void *context;
};

struct lane_counters {
	uint64_t refused, waiting;
};

struct lane;

int lane_start(const struct lane_options *options, struct lane **lane_r, struct error *err);
/* What is waiting is consumed first. */
void lane_stop(struct lane **lane);

/* Never waits for the consumer: an item that does not fit is counted. */
void lane_push(struct lane *lane, struct slice item);
/* Returns once all that was pushed before has been consumed. */
void lane_drain(struct lane *lane);
struct lane_counters lane_get_counters(struct lane *lane);
