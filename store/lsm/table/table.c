#include <stdlib.h>

#include "store/lsm/table/private.h"

/* So much of a filter can be read in the time of one lookup in a table. */
#define FILTER_BYTES_PER_LOOKUP 4096

int table_failed(struct table *table, struct error *err)
{
	if (error_is_lasting(err))
		table->damaged = true;
	return error_name_repair(err);
}

int table_need_file(struct table *table, struct file **file_r, struct error *err)
{
	struct file *none = NULL, *file = NULL;

	if (!table->file) {
		if (file_open(table->env, table->path, OPEN_READ, &file, err) < 0) {
			if (err->code == ENOENT)
				error_fill(err, EBADMSG, "%s is missing", table->path);
			table_failed(table, err);
			return -1;
		}
		if (!atomic_compare_exchange_strong(&table->file, &none, file))
			file_close(&file);
	}
	*file_r = table->file;
	return 0;
}

int table_need_index(struct table *table, const struct table_index **index_r, struct error *err)
{
	struct table_index *none = NULL, *index;
	struct file *file;

	if (!table->index) {
		if (table_need_file(table, &file, err) < 0 || table_index_read(file, &table->info, &index, err) < 0) {
			table_failed(table, err);
			return -1;
		}
		if (!atomic_compare_exchange_strong(&table->index, &none, index))
			table_index_free(&index);
	}
	*index_r = table->index;
	return 0;
}

int table_open(struct env *env, const char *dir, const struct table_info *info, struct cache *cache,
	       struct read_counters *counters, struct table **table_r, struct error *err)
{
	char path[PATH_MAX];
	struct error ignored;
	struct file *file;

	if (layout_path(dir, NUMBERED_TABLE, info->number, path, err) < 0)
		return -1;

	size_t path_size = strlen(path) + 1;
	struct table *table = calloc(1, sizeof(*table) + path_size);

	if (!table)
		return error_no_memory(err);
	atomic_init(&table->holders, 1);
	table->env = env;
	table->info = *info;
	table->cache = cache;
	table->cache_owner = cache_new_owner(cache);
	table->counters = counters;
	memcpy(table->path, path, path_size);
	table_need_file(table, &file, &ignored);
	*table_r = table;
	return 0;
}

struct table *table_hold(struct table *table)
{
	atomic_fetch_add(&table->holders, 1);
	return table;
}

static void free_filter(struct bloom *filter)
{
	if (filter)
		bloom_free(filter);
	free(filter);
}

void table_release(struct table **table)
{
	if (*table && atomic_fetch_sub(&(*table)->holders, 1) == 1) {
		struct table_index *index = (*table)->index;
		struct file *file = (*table)->file;

		free_filter((*table)->filter);
		for (size_t i = 0; i < FIRST_KEYS; i++)
			free((*table)->first_keys[i]);
		table_index_free(&index);
		file_close(&file);
		free(*table);
	}
	*table = NULL;
}

bool table_is_shared(const struct table *table)
{
	return table->holders > 1;
}

bool table_is_damaged(const struct table *table)
{
	return table->damaged;
}

int table_warm(struct table *table, struct error *err)
{
	const struct table_index *index;

	if (table->filter)
		return 0;
	if (table_need_index(table, &index, err) < 0)
		return -1;

	struct bloom *none = NULL, *filter = malloc(sizeof(*filter));
	int result = filter ? table_index_read_filter(index, filter, err) : error_no_memory(err);

	if (result < 0 || !atomic_compare_exchange_strong(&table->filter, &none, filter))
		free_filter(filter);
	return result < 0 ? error_name_repair(err) : 0;
}

/* NULL until the lookups have cost as much as reading it would, and if it cannot be read. */
static const struct bloom *usable_filter(struct table *table)
{
	const struct bloom *filter = table->filter;
	struct error ignored;

	if (filter)
		return filter;

	uint64_t lookups = atomic_fetch_add(&table->unfiltered_lookups, 1) + 1;
	uint64_t price = table->info.filter_bytes / FILTER_BYTES_PER_LOOKUP + 1;

	/* After a failure, the next attempt waits twice as long. */
	if (lookups % price == 0 && __builtin_popcountll(lookups / price) == 1)
		table_warm(table, &ignored);
	return table->filter;
}

static bool passes_filter(const struct table *table, const struct bloom *filter, struct key128 hash)
{
	bool maybe = bloom_may_contain(filter, hash);

	counter_add(&table->counters->filter_probes, 1);
	counter_add(&table->counters->filter_hits, maybe);
	return maybe;
}

bool table_may_hold_prefix(struct table *table, struct slice prefix)
{
	const struct table_index *index;
	struct error ignored;

	if (table_need_index(table, &index, &ignored) < 0 || !index->filter_prefix || index->filter_prefix > prefix.len)
		return true;

	const struct bloom *filter = usable_filter(table);

	return !filter || bloom_may_contain(filter, bloom_hash(slice_make(prefix.data, index->filter_prefix)));
}

void table_prefetch(const struct table *table, struct key128 hash)
{
	const struct bloom *filter = table->filter;

	if (filter)
		bloom_prefetch(filter, hash);
}

int table_get(struct table *table, struct slice key, struct key128 hash, struct stored_cell *cell_r, struct buf *value,
	      struct error *err)
{
	const struct bloom *filter = usable_filter(table);

	if (filter && !passes_filter(table, filter, hash))
		return 0;

	AUTO(table_cursor_clear) struct table_cursor cursor = table_cursor_make(table, true);
	int found = cursor.base.seek(&cursor.base, key, err);

	if (found > 0 && slice_equal(cursor.base.cell.key, key)) {
		buf_clear(value);
		buf_append_slice(value, cursor.base.cell.value);
		*cell_r = cursor.base.cell;
		cell_r->key = key;
		cell_r->value = buf_slice(value);
		found = value->failed ? error_no_memory(err) : 1;
	} else if (found >= 0) {
		counter_add(&table->counters->false_positives, filter != NULL);
		found = 0;
	}
	return found;
}
