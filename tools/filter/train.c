#include "tools/filter/train.h"

#include <stdlib.h>

#include "base/words.h"
#include "tools/filter/key_set.h"
#include "tools/input/pipeline.h"

#define COUNTED_EXACTLY (1u << 20)

struct pass {
	enum token_kind tokens;
	train_take_fn *take;
	void *context;
};

struct worker {
	struct tokenizer tokenizer;
	struct buf keys;
};

static void gather_keys(void *context, const struct key128 *keys, const uint32_t *owners, size_t count)
{
	buf_append(context, keys, count * sizeof(*keys));
}

static int scan_chunk(const void *context, void *own, struct slice chunk, struct error *err)
{
	struct worker *worker = own;
	struct slice line;

	worker->tokenizer.kind = ((const struct pass *)context)->tokens;
	worker->tokenizer.take = gather_keys;
	worker->tokenizer.context = &worker->keys;
	buf_clear(&worker->keys);
	while (take_line(&chunk, &line))
		if (tokenizer_scan(&worker->tokenizer, line, 0, err) < 0)
			return -1;
	tokenizer_flush(&worker->tokenizer);
	return buf_check(&worker->keys, err);
}

static int hand_over(void *context, void *own, struct error *err)
{
	const struct pass *pass = context;
	const struct buf *keys = &((const struct worker *)own)->keys;

	return pass->take(pass->context, (const void *)keys->data, keys->len / sizeof(struct key128), err);
}

static void release_worker(void *own)
{
	struct worker *worker = own;

	tokenizer_free(&worker->tokenizer);
	buf_free(&worker->keys);
}

int train_read_keys(struct records *stream, enum token_kind tokens, train_take_fn *take, void *context,
		    struct error *err)
{
	struct pass pass = { tokens, take, context };
	struct pipeline_job job = { &pass, sizeof(struct worker), scan_chunk, hand_over, release_worker };

	return records_begin(stream, READ_LINES, err) < 0 ? -1 : pipeline_run(stream, &job, err);
}

/* Where keys go; either may be NULL. */
struct takers {
	struct key_set *counter;
	struct bloom *bloom;
};

static int take_keys(void *context, const struct key128 *keys, size_t count, struct error *err)
{
	const struct takers *takers = context;

	if (takers->bloom)
		bloom_add_many(takers->bloom, keys, count);
	return takers->counter ? key_set_add(takers->counter, keys, count, err) : 0;
}

static int read_streams(struct records *streams, size_t count, enum token_kind tokens, struct takers takers,
			struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (train_read_keys(&streams[i], tokens, take_keys, &takers, err) < 0)
			return -1;
	return 0;
}

static int fill_filter(const struct training *training, struct records *streams, struct key_set *counter,
		       struct filter *filter, struct error *err)
{
	struct takers takers = { counter };
	uint64_t count = training->count;

	if (!count) {
		if (read_streams(streams, training->path_count, filter->tokens, takers, err) < 0)
			return -1;
		count = key_set_estimate(counter) + key_set_doubt(counter);
		takers.counter = NULL;
	}
	if (filter_add_stage(filter, count, filter->rate, err) < 0)
		return error_hint(err, "give a lower --count or a higher --fpr");
	takers.bloom = &filter->stages[0].bloom;
	if (training->count || counter->halvings)
		return read_streams(streams, training->path_count, filter->tokens, takers, err);
	/* The counter has kept every key, which spares a second reading. */
	key_set_fill(counter, takers.bloom);
	return 0;
}

int train_filter(struct training *training, struct filter *filter, struct error *err)
{
	struct records *streams = calloc(training->path_count, sizeof(*streams));
	AUTO(key_set_free) struct key_set counter = { .limit = COUNTED_EXACTLY };
	size_t opened = 0;
	int result = 0;

	if (!streams)
		return error_no_memory(err);
	for (; opened < training->path_count && result == 0; opened++) {
		result = records_open(&streams[opened], training->paths[opened], !training->count, err);
		streams[opened].encoding = training->encoding;
	}
	if (result == 0)
		result = fill_filter(training, streams, &counter, filter, err);
	training->distinct = key_set_estimate(&counter);
	training->overfull = training->count && training->distinct - key_set_doubt(&counter) > training->count;
	while (opened)
		records_free(&streams[--opened]);
	free(streams);
	return result;
}
