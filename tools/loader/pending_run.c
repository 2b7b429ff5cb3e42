#include "tools/loader/pending_run.h"

#include <stdlib.h>

#include "blocklist/state/lists/feed_patterns.h"

static int open_builder(struct pending_run *run, struct error *err)
{
	if (env_remove(env_system(), run->path, err) < 0)
		return -1;
	run->options->keep_text = run->keeps_text || run->takes_patterns;
	return builder_create(env_system(), run->path, run->options, &run->builder, err);
}

void pending_run_free(struct pending_run *run)
{
	builder_destroy(&run->builder);
	free(run->uncounted);
	*run = (struct pending_run){ run->path, run->options, run->keeps_text, run->takes_patterns,
				     PTHREAD_RWLOCK_INITIALIZER };
}

int pending_run_start(struct pending_run *run, struct error *err)
{
	pending_run_free(run);
	return open_builder(run, err);
}

int pending_run_add(struct pending_run *run, unsigned thread, const struct key128 *keys, const struct slice *texts,
		    size_t count, enum key_state state, struct error *err)
{
	pthread_rwlock_rdlock(&run->lock);
	int result = run->builder ? builder_add(run->builder, thread, keys, run->keeps_text ? texts : NULL, count,
						state, err)
				  : error_set(err, "the load has failed");
	pthread_rwlock_unlock(&run->lock);
	return result;
}

int pending_run_uncount(struct pending_run *run, struct key128 key, struct error *err)
{
	pthread_rwlock_wrlock(&run->lock);
	int result =
		array_reserve(&run->uncounted, &run->uncounted_capacity, run->uncounted_count + 1, sizeof(key), err);
	if (result == 0)
		run->uncounted[run->uncounted_count++] = key;
	pthread_rwlock_unlock(&run->lock);
	return result;
}

static int write_run(struct pending_run *run, struct error *err)
{
	struct builder_result built = { 0 };
	int result = builder_finish(run->builder, &built, err);

	builder_destroy(&run->builder);
	run->built.keys = built.keys;
	run->built.conflicts += built.conflicts;
	return result;
}

int pending_run_open(const struct pending_run *run, struct bulk **feed_r, struct error *err)
{
	AUTO(run_release) struct run *finished = NULL;

	if (run_open(env_system(), run->path, NULL, NULL, &finished, err) < 0)
		return -1;
	return bulk_create(&finished, 1, feed_r, err);
}

static int add_key(void *builder, const struct bulk_item *item, struct error *err)
{
	return builder_add(builder, 0, &item->key, feed_item_is_chunk(item) ? &item->text : NULL, 1, item->state, err);
}

/* An open run outlives its files, so the new one can take its path. */
static int rebuild_from_keys(struct pending_run *run, struct error *err)
{
	AUTO(bulk_release) struct bulk *so_far = NULL;

	run->keeps_text = false;
	if (pending_run_open(run, &so_far, err) < 0 || open_builder(run, err) < 0)
		return -1;
	return bulk_visit(so_far, NULL, add_key, run->builder, err);
}

int pending_run_drop_text(struct pending_run *run, struct error *err)
{
	pthread_rwlock_wrlock(&run->lock);
	int result = run->builder && write_run(run, err) < 0 ? -1 : rebuild_from_keys(run, err);
	pthread_rwlock_unlock(&run->lock);
	return result;
}

int pending_run_take_patterns(struct pending_run *run, struct error *err)
{
	run->takes_patterns = true;
	return run->options->keep_text ? 0 : pending_run_drop_text(run, err);
}

static int compare_keys(const void *a, const void *b)
{
	const struct key128 *first = a, *second = b;

	return key128_less(*second, *first) - key128_less(*first, *second);
}

int pending_run_finish(struct pending_run *run, struct error *err)
{
	size_t distinct = 0;

	if (run->uncounted_count)
		qsort(run->uncounted, run->uncounted_count, sizeof(*run->uncounted), compare_keys);
	for (size_t i = 0; i < run->uncounted_count; i++)
		if (!distinct || !key128_equal(run->uncounted[distinct - 1], run->uncounted[i]))
			run->uncounted[distinct++] = run->uncounted[i];
	run->uncounted_count = distinct;
	return write_run(run, err);
}

bool pending_run_counts(const struct pending_run *run, struct key128 key)
{
	return !run->uncounted_count || !bsearch(&key, run->uncounted, run->uncounted_count, sizeof(key), compare_keys);
}
