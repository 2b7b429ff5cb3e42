#include "blocklist/audit/lane.h"

#include <stdlib.h>

#include "base/thread.h"

#define LENGTH_BYTES_MAX 10

struct lane {
	struct lane_options options;
	pthread_t thread;
	pthread_mutex_t mutex;
	pthread_cond_t work, done;
	struct buf waiting;
	uint64_t pushed, consumed, refused;
	uint64_t awaited; /* somebody waits for so many to be consumed */
	bool stopping;
};

static bool in_a_hurry(const struct lane *lane)
{
	return lane->stopping || lane->awaited > lane->consumed || lane->waiting.len >= lane->options.capacity / 16;
}

static void *run(void *argument)
{
	struct lane *lane = argument;
	struct buf taken = { 0 };

	pthread_mutex_lock(&lane->mutex);
	for (;;) {
		while (lane->pushed == lane->consumed && !lane->stopping)
			pthread_cond_wait(&lane->work, &lane->mutex);
		if (lane->pushed == lane->consumed)
			break;
		if (lane->options.gather && !in_a_hurry(lane))
			condition_wait(&lane->work, &lane->mutex, lane->options.gather);

		struct buf emptied = taken;
		uint64_t count = lane->pushed - lane->consumed;

		taken = lane->waiting;
		lane->waiting = emptied;
		pthread_mutex_unlock(&lane->mutex);
		lane->options.consume(lane->options.context, &(struct decoder){ buf_slice(&taken) }, count);
		buf_clear(&taken);
		pthread_mutex_lock(&lane->mutex);
		lane->consumed += count;
		pthread_cond_broadcast(&lane->done);
	}
	pthread_mutex_unlock(&lane->mutex);
	buf_free(&taken);
	return NULL;
}

static void lane_free(struct lane *lane)
{
	pthread_cond_destroy(&lane->done);
	pthread_cond_destroy(&lane->work);
	pthread_mutex_destroy(&lane->mutex);
	buf_free(&lane->waiting);
	free(lane);
}

int lane_start(const struct lane_options *options, struct lane **lane_r, struct error *err)
{
	struct lane *lane = calloc(1, sizeof(*lane));

	if (!lane)
		return error_no_memory(err);
	lane->options = *options;
	pthread_mutex_init(&lane->mutex, NULL);
	condition_init(&lane->work);
	condition_init(&lane->done);
	if (thread_start(&lane->thread, options->thread_name, run, lane, err) < 0) {
		lane_free(lane);
		return -1;
	}
	*lane_r = lane;
	return 0;
}

void lane_stop(struct lane **lane)
{
	if (!*lane)
		return;
	pthread_mutex_lock(&(*lane)->mutex);
	(*lane)->stopping = true;
	pthread_cond_signal(&(*lane)->work);
	pthread_mutex_unlock(&(*lane)->mutex);
	pthread_join((*lane)->thread, NULL);
	lane_free(*lane);
	*lane = NULL;
}

void lane_push(struct lane *lane, struct slice item)
{
	size_t room = LENGTH_BYTES_MAX + item.len;

	pthread_mutex_lock(&lane->mutex);
	if (lane->waiting.len + room > lane->options.capacity || !buf_reserve(&lane->waiting, room)) {
		lane->waiting.failed = false;
		lane->refused++;
	} else {
		encode_slice(&lane->waiting, item);
		if (lane->pushed++ == lane->consumed || in_a_hurry(lane))
			pthread_cond_signal(&lane->work);
	}
	pthread_mutex_unlock(&lane->mutex);
}

void lane_drain(struct lane *lane)
{
	pthread_mutex_lock(&lane->mutex);

	uint64_t awaited = lane->pushed;

	lane->awaited = awaited;
	pthread_cond_signal(&lane->work);
	while (lane->consumed < awaited)
		pthread_cond_wait(&lane->done, &lane->mutex);
	pthread_mutex_unlock(&lane->mutex);
}

struct lane_counters lane_get_counters(struct lane *lane)
{
	pthread_mutex_lock(&lane->mutex);

	struct lane_counters counters = { lane->refused, lane->pushed - lane->consumed };

	pthread_mutex_unlock(&lane->mutex);
	return counters;
}
