#include "base/queue.h"

#include <stdlib.h>

#include "base/thread.h"

#define LENGTH_BYTES_MAX 10

struct queue {
	struct queue_options options;
	pthread_t thread;
	pthread_mutex_t mutex;
	pthread_cond_t work, done;
	struct buf waiting;
	uint64_t pushed, consumed, refused;
	uint64_t awaited; /* somebody waits for so many to be consumed */
	bool stopping;
};

static bool in_a_hurry(const struct queue *queue)
{
	return queue->stopping || queue->awaited > queue->consumed ||
	       queue->waiting.len >= queue->options.capacity / 16;
}

static void *run(void *argument)
{
	struct queue *queue = argument;
	struct buf taken = { 0 };

	pthread_mutex_lock(&queue->mutex);
	for (;;) {
		while (queue->pushed == queue->consumed && !queue->stopping)
			pthread_cond_wait(&queue->work, &queue->mutex);
		if (queue->pushed == queue->consumed)
			break;
		if (queue->options.gather && !in_a_hurry(queue))
			condition_wait(&queue->work, &queue->mutex, queue->options.gather);

		struct buf emptied = taken;
		uint64_t count = queue->pushed - queue->consumed;

		taken = queue->waiting;
		queue->waiting = emptied;
		pthread_mutex_unlock(&queue->mutex);
		queue->options.consume(queue->options.context, &(struct decoder){ buf_slice(&taken) }, count);
		buf_clear(&taken);
		pthread_mutex_lock(&queue->mutex);
		queue->consumed += count;
		pthread_cond_broadcast(&queue->done);
	}
	pthread_mutex_unlock(&queue->mutex);
	buf_free(&taken);
	return NULL;
}

int queue_start(const struct queue_options *options, struct queue **queue_r, struct error *err)
{
	struct queue *queue = calloc(1, sizeof(*queue));

	if (!queue)
		return error_no_memory(err);
	*queue = (struct queue){ *options, 0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
				 PTHREAD_COND_INITIALIZER };
	if (thread_start(&queue->thread, options->thread_name, run, queue, err) < 0) {
		free(queue);
		return -1;
	}
	*queue_r = queue;
	return 0;
}

void queue_stop(struct queue **queue)
{
	if (!*queue)
		return;
	pthread_mutex_lock(&(*queue)->mutex);
	(*queue)->stopping = true;
	pthread_cond_signal(&(*queue)->work);
	pthread_mutex_unlock(&(*queue)->mutex);
	pthread_join((*queue)->thread, NULL);
	buf_free(&(*queue)->waiting);
	free(*queue);
	*queue = NULL;
}

void queue_push(struct queue *queue, struct slice item)
{
	size_t space = LENGTH_BYTES_MAX + item.len;

	pthread_mutex_lock(&queue->mutex);
	if (queue->waiting.len + space > queue->options.capacity || !buf_reserve(&queue->waiting, space)) {
		queue->waiting.failed = false;
		queue->refused++;
	} else {
		encode_slice(&queue->waiting, item);
		if (queue->pushed++ == queue->consumed || in_a_hurry(queue))
			pthread_cond_signal(&queue->work);
	}
	pthread_mutex_unlock(&queue->mutex);
}

void queue_drain(struct queue *queue, uint64_t patience)
{
	pthread_mutex_lock(&queue->mutex);

	uint64_t awaited = queue->pushed;

	queue->awaited = awaited;
	pthread_cond_signal(&queue->work);
	while (queue->consumed < awaited && condition_wait(&queue->done, &queue->mutex, patience))
		;
	pthread_mutex_unlock(&queue->mutex);
}

struct queue_counters queue_get_counters(struct queue *queue)
{
	pthread_mutex_lock(&queue->mutex);

	struct queue_counters counters = { queue->refused, queue->pushed - queue->consumed };

	pthread_mutex_unlock(&queue->mutex);
	return counters;
}
