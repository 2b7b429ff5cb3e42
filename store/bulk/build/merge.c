/* Rewrites several runs as one. The keys come in order, so they go straight into tables. */
#include "base/region.h"
#include "store/bulk/build/run_writer.h"

/* A large run is cut into about this many tables, as the builder cuts it. */
#define TABLES_WANTED 256

struct merge {
	struct run_writer *writer;
	struct region memory;
	struct table_buffers buffers;
	struct sorted_keys table;
	size_t capacity;
	char *text;
	size_t text_len, text_capacity;
};

static int fit_in_memory(struct merge *merge, const struct bulk *bulk, const struct builder_options *options,
			 struct error *err)
{
	struct run_stats stats;

	bulk_get_stats(bulk, &stats);

	uint64_t text_each = options->keep_text ? stats.text_bytes / (stats.keys + 1) + 1 : 0;
	uint64_t affordable =
		smaller(options->memory, TABLE_MEMORY_MAX) / 4 * 3 / (run_writer_key_cost(merge->writer) + text_each);
	uint64_t wanted = smaller(stats.keys, larger(stats.keys / TABLES_WANTED + 1, SMALL_TABLE_KEYS));
	size_t count = larger(smaller(wanted, affordable), 1), text_count = options->keep_text ? count : 0;

	merge->capacity = count;
	merge->text_capacity = count * text_each + RUN_TEXT_MAX;
	if (region_create(&merge->memory,
			  count * (sizeof(struct key128) + 1) + text_count * sizeof(struct slice) +
				  merge->text_capacity,
			  true, err) < 0)
		return -1;

	struct key128 *keys = merge->memory.data;
	struct slice *texts = (struct slice *)(keys + count);

	merge->table = (struct sorted_keys){ keys, (uint8_t *)(texts + text_count), text_count ? texts : NULL };
	merge->text = (char *)merge->table.states + count;
	return 0;
}

static int take_item(void *context, const struct bulk_item *item, struct error *err)
{
	struct merge *merge = context;
	struct sorted_keys *table = &merge->table;

	if (table->count == merge->capacity || item->text.len > merge->text_capacity - merge->text_len) {
		if (run_writer_add(merge->writer, table, &merge->buffers, err) < 0)
			return -1;
		table->count = merge->text_len = 0;
	}
	if (table->texts) {
		memcpy(merge->text + merge->text_len, item->text.data, item->text.len);
		table->texts[table->count] = slice_make(merge->text + merge->text_len, item->text.len);
		merge->text_len += item->text.len;
	}
	table->keys[table->count] = item->key;
	table->states[table->count++] = (uint8_t)item->state;
	return 0;
}

int builder_merge(struct env *env, const char *path, const struct builder_options *options, struct run *const *runs,
		  size_t count, bool bottom, struct error *err)
{
	struct merge merge = { 0 };
	AUTO(bulk_release) struct bulk *bulk = NULL;
	bool failed = bulk_create(runs, count, &bulk, err) < 0 ||
		      run_writer_create(env, path, options, &merge.writer, err) < 0 ||
		      fit_in_memory(&merge, bulk, options, err) < 0 ||
		      (bottom ? bulk_visit : bulk_visit_all)(bulk, options->stop, take_item, &merge, err) < 0 ||
		      run_writer_add(merge.writer, &merge.table, &merge.buffers, err) < 0 ||
		      run_writer_finish(merge.writer, err) < 0;

	region_free(&merge.memory);
	table_buffers_free(&merge.buffers);
	run_writer_destroy(&merge.writer);
	return failed ? -1 : 0;
}
