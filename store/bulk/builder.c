#include "store/bulk/builder.h"

#include <stdlib.h>

#include "base/thread.h"
#include "base/units.h"
#include "store/bulk/sort/sorter.h"
#include "store/bulk/stop.h"

#define MIN_MEMORY (16 * KIB)
/* This share of the memory is kept free of keys, so that most loads can be sorted without spilling what is held. */
#define SORTING_SHARE 8

struct builder {
	struct env *env;
	struct builder_options options;
	struct run_writer *writer;
	char spill_prefix[PATH_MAX];
	struct division division;
	_Atomic uint64_t added;

	pthread_mutex_t mutex; /* for the rest */
	size_t next_partition;
	bool failed;
	struct error failure;
};

struct worker {
	struct builder *builder;
	struct sorter sorter;
	pthread_t thread;
};

int builder_create(struct env *env, const char *path, const struct builder_options *options, struct builder **builder_r,
		   struct error *err)
{
	struct builder *builder = calloc(1, sizeof(*builder));

	if (!builder)
		return error_no_memory(err);

	unsigned lanes = (unsigned)larger(options->threads, 1);
	uint64_t memory = larger(options->memory, lanes * MIN_MEMORY);
	struct partition_options partitions = {
		.env = env,
		.prefix = builder->spill_prefix,
		.memory = memory - memory / SORTING_SHARE,
		.lanes = lanes,
		.bits = partitions_bits_within(memory, lanes),
		.keep_text = options->keep_text,
	};

	builder->env = env;
	builder->options = *options;
	builder->options.threads = lanes;
	builder->options.memory = memory;
	builder->division = (struct division){ .prefix = builder->spill_prefix, .bits = partitions.bits };
	pthread_mutex_init(&builder->mutex, NULL);
	if (path_format(builder->spill_prefix, err, "%s/spill", path) < 0 ||
	    run_writer_create(env, path, options, &builder->writer, err) < 0 ||
	    partitions_create(&partitions, &builder->division.partitions, err) < 0) {
		builder_destroy(&builder);
		return -1;
	}
	*builder_r = builder;
	return 0;
}

void builder_destroy(struct builder **builder)
{
	if (!*builder)
		return;
	partitions_destroy(&(*builder)->division.partitions);
	run_writer_destroy(&(*builder)->writer);
	pthread_mutex_destroy(&(*builder)->mutex);
	free(*builder);
	*builder = NULL;
}

/* The first failure stays, so that a run with keys missing can never be finished. */
static int fail(struct builder *builder, const struct error *err)
{
	pthread_mutex_lock(&builder->mutex);
	if (!builder->failed)
		builder->failure = *err;
	builder->failed = true;
	pthread_mutex_unlock(&builder->mutex);
	return -1;
}

int builder_add(struct builder *builder, unsigned lane, const struct key128 *keys, const struct slice *texts,
		size_t count, enum mark mark, struct error *err)
{
	if (count && partitions_add_keys(builder->division.partitions, lane, keys, texts, count, mark, err) < 0)
		return fail(builder, err);
	counter_add(&builder->added, count);
	return 0;
}

static bool claim_group(struct worker *worker, size_t *start_r, size_t *end_r)
{
	struct builder *builder = worker->builder;

	pthread_mutex_lock(&builder->mutex);

	bool more = !builder->failed && builder->next_partition >> builder->division.bits == 0;

	if (more) {
		*start_r = builder->next_partition;
		*end_r = builder->next_partition = sorter_group_end(&worker->sorter, &builder->division, *start_r);
	}
	pthread_mutex_unlock(&builder->mutex);
	return more;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct error err;
	size_t start, end;

	while (claim_group(worker, &start, &end))
		if (sorter_write(&worker->sorter, &worker->builder->division, start, end, &err) < 0)
			fail(worker->builder, &err);
	region_free(&worker->sorter.workspace);
	return NULL;
}

static uint64_t memory_for_each_sorter(const struct builder *builder)
{
	uint64_t total = builder->options.memory;
	uint64_t share =
		(total - smaller(total, partitions_memory(builder->division.partitions))) / builder->options.threads;

	return smaller(share - smaller(share / 2, SORTER_OVERHEAD + share / 32), TABLE_MEMORY_MAX);
}

/* Sets the sorter's memory, first spilling what is held if the largest partition needs that room. */
static int make_room(struct builder *builder, struct sorter *sorter, struct error *err)
{
	uint64_t need = 0;

	for (size_t i = 0; i >> builder->division.bits == 0; i++)
		need = larger(need, sorter_need(sorter, partition_size(builder->division.partitions, i)));
	if (need > memory_for_each_sorter(builder) && partitions_evict(builder->division.partitions, err) < 0)
		return -1;
	sorter->memory = memory_for_each_sorter(builder);
	return 0;
}

static int sort_on_threads(struct builder *builder, const struct sorter *model, struct builder_result *result_r,
			   struct error *err)
{
	bool one_table = sorter_group_end(model, &builder->division, 0) >> builder->division.bits;
	unsigned count = one_table ? 1 : builder->options.threads, started = 1;
	struct worker *workers = calloc(count, sizeof(*workers));

	if (!workers)
		return error_no_memory(err);
	for (unsigned i = 0; i < count; i++)
		workers[i] = (struct worker){ builder, *model };
	/* If a thread cannot be had, the others do its share. */
	while (started < count && thread_start(&workers[started].thread, "sort", work, &workers[started], err) == 0)
		started++;
	work(&workers[0]);
	*result_r = (struct builder_result){ 0 };
	for (unsigned i = 0; i < started; i++) {
		if (i)
			pthread_join(workers[i].thread, NULL);
		result_r->keys += workers[i].sorter.keys;
		result_r->conflicts += workers[i].sorter.conflicts;
	}
	result_r->duplicates = builder->added - result_r->keys;
	free(workers);
	return 0;
}

int builder_finish(struct builder *builder, struct builder_result *result_r, struct error *err)
{
	struct sorter model = {
		.env = builder->env,
		.options = &builder->options,
		.writer = builder->writer,
		.record_cost = run_writer_key_cost(builder->writer) + sizeof(struct key128),
	};

	partitions_seal(builder->division.partitions);
	if (!builder->failed && (stop_check(builder->options.stop, err) < 0 || make_room(builder, &model, err) < 0 ||
				 sort_on_threads(builder, &model, result_r, err) < 0))
		return -1;
	if (builder->failed) {
		*err = builder->failure;
		return -1;
	}
	partitions_destroy(&builder->division.partitions);
	return run_writer_finish(builder->writer, err);
}
