#include "blocklist/audit/conveyor.h"

#include <stdlib.h>

#include "base/thread.h"

#define LENGTH_BYTES_MAX 10

struct conveyor {
	struct conveyor_options options;
	pthread_t thread;
	pthread_mutex_t mutex;
	pthread_cond_t work, done;
	struct buf waiting;
	uint64_t pushed, consumed, refused;
	uint64_t awaited; /* somebody waits for so many to be consumed */
	bool stopping;
};

static bool in_a_hurry(const struct conveyor *conveyor)
{
	return conveyor->stopping || conveyor->awaited > conveyor->consumed ||
	       conveyor->waiting.len >= conveyor->options.capacity / 16;
}

static void *run(void *argument)
{
	struct conveyor *conveyor = argument;
	struct buf taken = { 0 };

	pthread_mutex_lock(&conveyor->mutex);
	for (;;) {
		while (conveyor->pushed == conveyor->consumed && !conveyor->stopping)
			pthread_cond_wait(&conveyor->work, &conveyor->mutex);
		if (conveyor->pushed == conveyor->consumed)
			break;
		if (conveyor->options.gather && !in_a_hurry(conveyor))
			condition_wait(&conveyor->work, &conveyor->mutex, conveyor->options.gather);

		struct buf emptied = taken;
		uint64_t count = conveyor->pushed - conveyor->consumed;

		taken = conveyor->waiting;
		conveyor->waiting = emptied;
		pthread_mutex_unlock(&conveyor->mutex);
		conveyor->options.consume(conveyor->options.context, &(struct decoder){ buf_slice(&taken) }, count);
		buf_clear(&taken);
		pthread_mutex_lock(&conveyor->mutex);
		conveyor->consumed += count;
		pthread_cond_broadcast(&conveyor->done);
	}
	pthread_mutex_unlock(&conveyor->mutex);
	buf_free(&taken);
	return NULL;
}

static void conveyor_free(struct conveyor *conveyor)
{
	pthread_cond_destroy(&conveyor->done);
	pthread_cond_destroy(&conveyor->work);
	pthread_mutex_destroy(&conveyor->mutex);
	buf_free(&conveyor->waiting);
	free(conveyor);
}

int conveyor_start(const struct conveyor_options *options, struct conveyor **conveyor_r, struct error *err)
{
	struct conveyor *conveyor = calloc(1, sizeof(*conveyor));

	if (!conveyor)
		return error_no_memory(err);
	conveyor->options = *options;
	pthread_mutex_init(&conveyor->mutex, NULL);
	condition_init(&conveyor->work);
	condition_init(&conveyor->done);
	if (thread_start(&conveyor->thread, options->thread_name, run, conveyor, err) < 0) {
		conveyor_free(conveyor);
		return -1;
	}
	*conveyor_r = conveyor;
	return 0;
}

void conveyor_stop(struct conveyor **conveyor)
{
	if (!*conveyor)
		return;
	pthread_mutex_lock(&(*conveyor)->mutex);
	(*conveyor)->stopping = true;
	pthread_cond_signal(&(*conveyor)->work);
	pthread_mutex_unlock(&(*conveyor)->mutex);
	pthread_join((*conveyor)->thread, NULL);
	conveyor_free(*conveyor);
	*conveyor = NULL;
}

void conveyor_push(struct conveyor *conveyor, struct slice item)
{
	size_t room = LENGTH_BYTES_MAX + item.len;

	pthread_mutex_lock(&conveyor->mutex);
	if (conveyor->waiting.len + room > conveyor->options.capacity || !buf_reserve(&conveyor->waiting, room)) {
		conveyor->waiting.failed = false;
		conveyor->refused++;
	} else {
		encode_slice(&conveyor->waiting, item);
		if (conveyor->pushed++ == conveyor->consumed || in_a_hurry(conveyor))
			pthread_cond_signal(&conveyor->work);
	}
	pthread_mutex_unlock(&conveyor->mutex);
}

void conveyor_drain(struct conveyor *conveyor)
{
	pthread_mutex_lock(&conveyor->mutex);

	uint64_t awaited = conveyor->pushed;

	conveyor->awaited = awaited;
	pthread_cond_signal(&conveyor->work);
	while (conveyor->consumed < awaited)
		pthread_cond_wait(&conveyor->done, &conveyor->mutex);
	pthread_mutex_unlock(&conveyor->mutex);
}

struct conveyor_counters conveyor_get_counters(struct conveyor *conveyor)
{
	pthread_mutex_lock(&conveyor->mutex);

	struct conveyor_counters counters = { conveyor->refused, conveyor->pushed - conveyor->consumed };

	pthread_mutex_unlock(&conveyor->mutex);
	return counters;
}
