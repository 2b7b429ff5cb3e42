/* A bounded queue of byte strings, and the thread that consumes them. Safe from many threads. */
#pragma once

#include "base/coding.h"

struct queue_options {
	const char *thread_name;
	size_t capacity; /* in bytes, of what waits while the consumer works on as much again */
	uint64_t gather; /* how long an item may wait for company, in microseconds */
	/* Is given `count` items, in order, to be read with decode_slice(). */
	void (*consume)(void *context, struct decoder *items, size_t count);
	void *context;
};

struct queue_counters {
	uint64_t refused, waiting;
};

struct queue;

int queue_start(const struct queue_options *options, struct queue **queue_r, struct error *err);
/* What is waiting is consumed first. */
void queue_stop(struct queue **queue);

/* Never waits for the consumer: an item that does not fit is counted. */
void queue_push(struct queue *queue, struct slice item);
/* Returns once all that was pushed before has been consumed, or the consumer has been stuck for that long. */
void queue_drain(struct queue *queue, uint64_t patience);
struct queue_counters queue_get_counters(struct queue *queue);
