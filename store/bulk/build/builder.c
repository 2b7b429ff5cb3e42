#include "store/bulk/build/builder.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/pool.h"
#include "base/units.h"
#include "store/bulk/build/sorter.h"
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
	struct sorter model; /* that each sorting thread copies */
	_Atomic uint64_t added;

	pthread_mutex_t mutex; /* for the rest */
	size_t next_partition;
	struct builder_result result;
	bool failed;
	struct error failure;
};

int builder_create(struct env *env, const char *path, const struct builder_options *options, struct builder **builder_r,
		   struct error *err)
{
	struct builder *builder = calloc(1, sizeof(*builder));

	if (!builder)
		return error_no_memory(err);

	unsigned producers = (unsigned)larger(options->threads, 1);
	uint64_t memory = larger(options->memory, producers * MIN_MEMORY);
	struct partition_options partitions = {
		.env = env,
		.prefix = builder->spill_prefix,
		.memory = memory - memory / SORTING_SHARE,
		.producers = producers,
		.bits = partitions_bits_within(memory, producers),
		.keep_text = options->keep_text,
	};

	builder->env = env;
	builder->options = *options;
	builder->options.threads = producers;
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

int builder_add(struct builder *builder, unsigned producer, const struct key128 *keys, const struct slice *texts,
		size_t count, enum key_state state, struct error *err)
{
	if (count && partitions_add_keys(builder->division.partitions, producer, keys, texts, count, state, err) < 0)
		return fail(builder, err);
	counter_add(&builder->added, count);
	return 0;
}

static bool take_group(struct builder *builder, const struct sorter *sorter, size_t *start_r, size_t *end_r)
{

	pthread_mutex_lock(&builder->mutex);

	bool more = !builder->failed && builder->next_partition >> builder->division.bits == 0;

	if (more) {
		*start_r = builder->next_partition;
		*end_r = builder->next_partition = sorter_group_end(sorter, &builder->division, *start_r);
	}
	pthread_mutex_unlock(&builder->mutex);
	return more;
}

static void sort_groups(void *argument)
{
	struct builder *builder = argument;
	struct sorter sorter = builder->model;
	struct error err;
	size_t start, end;

	while (take_group(builder, &sorter, &start, &end))
		if (sorter_write(&sorter, &builder->division, start, end, &err) < 0)
			fail(builder, &err);
	sorter_free(&sorter);
	pthread_mutex_lock(&builder->mutex);
	builder->result.keys += sorter.keys;
	builder->result.conflicts += sorter.conflicts;
	pthread_mutex_unlock(&builder->mutex);
}

static uint64_t memory_for_each_sorter(const struct builder *builder)
{
	uint64_t total = builder->options.memory;
	uint64_t share =
		(total - smaller(total, partitions_memory(builder->division.partitions))) / builder->options.threads;

	return smaller(share - smaller(share / 2, SORTER_OVERHEAD + share / 32), TABLE_MEMORY_MAX);
}

/* Sets the sorter's memory, first spilling what is held if the largest partition needs that room. */
static int fit_in_memory(struct builder *builder, struct sorter *sorter, struct error *err)
{
	uint64_t need = 0;

	for (size_t i = 0; i >> builder->division.bits == 0; i++)
		need = larger(need, sorter_need(sorter, partition_size(builder->division.partitions, i)));
	if (need > memory_for_each_sorter(builder) && partitions_evict(builder->division.partitions, err) < 0)
		return -1;
	sorter->memory = memory_for_each_sorter(builder);
	return 0;
}

int builder_finish(struct builder *builder, struct builder_result *result_r, struct error *err)
{
	builder->model = (struct sorter){
		.env = builder->env,
		.options = &builder->options,
		.writer = builder->writer,
		.record_cost = run_writer_key_cost(builder->writer) + sizeof(struct key128),
	};

	partitions_seal(builder->division.partitions);
	if (!builder->failed &&
	    (stop_check(builder->options.stop, err) < 0 || fit_in_memory(builder, &builder->model, err) < 0))
		return -1;
	bool one_table = sorter_group_end(&builder->model, &builder->division, 0) >> builder->division.bits;

	pool_run("sort", one_table ? 1 : builder->options.threads, sort_groups, builder);
	*result_r = builder->result;
	result_r->duplicates = builder->added - result_r->keys;
	if (builder->failed) {
		*err = builder->failure;
		return -1;
	}
	partitions_destroy(&builder->division.partitions);
	return run_writer_finish(builder->writer, err);
}
