#include "tools/loader/stock.h"

#include <stdlib.h>

#include "blocklist/lists/feed_patterns.h"

static int open_builder(struct stock *stock, struct error *err)
{
	if (env_remove(env_system(), stock->path, err) < 0)
		return -1;
	stock->options->keep_text = stock->keeps_text || stock->takes_patterns;
	return builder_create(env_system(), stock->path, stock->options, &stock->builder, err);
}

void stock_free(struct stock *stock)
{
	builder_destroy(&stock->builder);
	free(stock->uncounted);
	*stock = (struct stock){ stock->path, stock->options, stock->keeps_text, stock->takes_patterns,
				 PTHREAD_RWLOCK_INITIALIZER };
}

int stock_start(struct stock *stock, struct error *err)
{
	stock_free(stock);
	return open_builder(stock, err);
}

int stock_add(struct stock *stock, unsigned thread, const struct key128 *keys, const struct slice *texts, size_t count,
	      enum mark mark, struct error *err)
{
	pthread_rwlock_rdlock(&stock->lock);
	int result = stock->builder ? builder_add(stock->builder, thread, keys, stock->keeps_text ? texts : NULL, count,
						  mark, err)
				    : error_set(err, "the load has failed");
	pthread_rwlock_unlock(&stock->lock);
	return result;
}

int stock_uncount(struct stock *stock, struct key128 key, struct error *err)
{
	pthread_rwlock_wrlock(&stock->lock);
	int result = array_reserve(&stock->uncounted, &stock->uncounted_capacity, stock->uncounted_count + 1,
				   sizeof(key), err);
	if (result == 0)
		stock->uncounted[stock->uncounted_count++] = key;
	pthread_rwlock_unlock(&stock->lock);
	return result;
}

static int write_run(struct stock *stock, struct error *err)
{
	struct builder_result built = { 0 };
	int result = builder_finish(stock->builder, &built, err);

	builder_destroy(&stock->builder);
	stock->built.keys = built.keys;
	stock->built.conflicts += built.conflicts;
	return result;
}

int stock_open(const struct stock *stock, struct bulk **feed_r, struct error *err)
{
	AUTO(run_release) struct run *run = NULL;

	if (run_open(env_system(), stock->path, NULL, NULL, &run, err) < 0)
		return -1;
	return bulk_create(&run, 1, feed_r, err);
}

static int add_key(void *builder, const struct bulk_item *item, struct error *err)
{
	return builder_add(builder, 0, &item->key, feed_item_is_chunk(item) ? &item->text : NULL, 1, item->mark, err);
}

/* An open run outlives its files, so the new one can take its path. */
static int rebuild_from_keys(struct stock *stock, struct error *err)
{
	AUTO(bulk_release) struct bulk *so_far = NULL;

	stock->keeps_text = false;
	if (stock_open(stock, &so_far, err) < 0 || open_builder(stock, err) < 0)
		return -1;
	return bulk_visit(so_far, NULL, add_key, stock->builder, err);
}

int stock_drop_text(struct stock *stock, struct error *err)
{
	pthread_rwlock_wrlock(&stock->lock);
	int result = stock->builder && write_run(stock, err) < 0 ? -1 : rebuild_from_keys(stock, err);
	pthread_rwlock_unlock(&stock->lock);
	return result;
}

int stock_make_room(struct stock *stock, struct error *err)
{
	stock->takes_patterns = true;
	return stock->options->keep_text ? 0 : stock_drop_text(stock, err);
}

static int compare_keys(const void *a, const void *b)
{
	const struct key128 *first = a, *second = b;

	return key128_less(*second, *first) - key128_less(*first, *second);
}

int stock_finish(struct stock *stock, struct error *err)
{
	size_t distinct = 0;

	if (stock->uncounted_count)
		qsort(stock->uncounted, stock->uncounted_count, sizeof(*stock->uncounted), compare_keys);
	for (size_t i = 0; i < stock->uncounted_count; i++)
		if (!distinct || !key128_equal(stock->uncounted[distinct - 1], stock->uncounted[i]))
			stock->uncounted[distinct++] = stock->uncounted[i];
	stock->uncounted_count = distinct;
	return write_run(stock, err);
}

bool stock_counts(const struct stock *stock, struct key128 key)
{
	return !stock->uncounted_count ||
	       !bsearch(&key, stock->uncounted, stock->uncounted_count, sizeof(key), compare_keys);
}
