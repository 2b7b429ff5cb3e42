#include "store/bulk/run_writer.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/units.h"
#include "store/bulk/contents.h"
#include "store/bulk/stop.h"
#include "store/unique.h"

#define DEFAULT_BLOCK_SIZE 4096
#define MIN_BLOCK_SIZE 64
#define MAX_BLOCK_SIZE 65536
#define WRITEBACK_EVERY (8 * MIB)
#define FILTER_BATCH 512

struct run_writer {
	struct env *env;
	struct builder_options options;
	char path[PATH_MAX];
	struct file *file;
	_Atomic uint64_t end, written;
	pthread_mutex_t mutex; /* for the list of tables */
	struct contents contents;
	size_t capacity;
};

/* One table on its way out. */
struct draft {
	struct run_writer *writer;
	const struct sorted_keys *sorted;
	struct table_entry entry;
	struct buf index, out;
	uint64_t out_offset;
	struct bloom filter;
};

static int create_file(struct run_writer *writer, const char *name, struct file **file_r, struct error *err)
{
	char path[PATH_MAX];

	if (path_format(path, err, "%s/%s", writer->path, name) < 0)
		return -1;
	return file_open(writer->env, path, OPEN_CREATE, file_r, err);
}

int run_writer_create(struct env *env, const char *path, const struct builder_options *options,
		      struct run_writer **writer_r, struct error *err)
{
	struct run_writer *writer = calloc(1, sizeof(*writer));
	uint32_t block_size = options->block_size ? options->block_size : DEFAULT_BLOCK_SIZE;

	if (!writer)
		return error_no_memory(err);
	writer->env = env;
	writer->options = *options;
	writer->options.block_size = (uint32_t)smaller(larger(block_size, MIN_BLOCK_SIZE), MAX_BLOCK_SIZE);
	writer->end = RUN_HEADER_BYTES;
	writer->contents.has_texts = options->keep_text;
	pthread_mutex_init(&writer->mutex, NULL);
	if (unique_number(&writer->contents.id, err) < 0 || path_format(writer->path, err, "%s", path) < 0 ||
	    env_make_dir(env, path, err) < 0 || create_file(writer, RUN_TABLES_FILE, &writer->file, err) < 0) {
		run_writer_destroy(&writer);
		return -1;
	}
	*writer_r = writer;
	return 0;
}

void run_writer_destroy(struct run_writer **writer)
{
	if (!*writer)
		return;
	file_close(&(*writer)->file);
	pthread_mutex_destroy(&(*writer)->mutex);
	free((*writer)->contents.tables);
	free(*writer);
	*writer = NULL;
}

uint64_t run_writer_key_cost(const struct run_writer *writer)
{
	uint64_t filter = bloom_size(bloom_shape_for(SMALL_TABLE_KEYS, writer->options.rate)) / SMALL_TABLE_KEYS;
	uint64_t mark_and_index = 2;

	return sizeof(struct key128) + mark_and_index + filter + 1 +
	       (writer->options.keep_text ? sizeof(struct slice) : 0);
}

/* Makes the index, and so learns the table's size before any of it is written. */
static int plan_table(struct draft *draft, struct error *err)
{
	const struct sorted_keys *sorted = draft->sorted;
	struct table_entry *entry = &draft->entry;

	entry->first = sorted->keys[0];
	entry->last = sorted->keys[sorted->count - 1];
	entry->keys = sorted->count;
	entry->shape = bloom_shape_for(sorted->count, draft->writer->options.rate);
	for (size_t at = 0; at < sorted->count; entry->blocks++) {
		struct key_block_plan plan = key_block_plan(sorted, at, draft->writer->options.block_size);

		entry->blocks_bytes += plan.size;
		encode_be64(&draft->index, sorted->keys[at].high);
		encode_be64(&draft->index, sorted->keys[at].low);
		encode_le32(&draft->index, entry->blocks_bytes);
		at += plan.shape.count;
	}
	encode_le64(&draft->index, 0);
	for (size_t i = 0; sorted->texts && i < sorted->count; i++)
		entry->text_bytes += sorted->texts[i].len;
	return buf_check(&draft->index, err);
}

static int write_bytes(struct draft *draft, const void *data, size_t len, struct error *err)
{
	struct run_writer *writer = draft->writer;

	if (stop_check(writer->options.stop, err) < 0 ||
	    file_write(writer->file, data, len, draft->out_offset, err) < 0)
		return -1;
	draft->out_offset += len;
	if (atomic_fetch_add(&writer->written, len) % WRITEBACK_EVERY + len >= WRITEBACK_EVERY)
		file_start_sync(writer->file);
	return 0;
}

static int flush(struct draft *draft, struct error *err)
{
	size_t len = draft->out.len;

	draft->out.len = 0;
	return write_bytes(draft, draft->out.data, len, err);
}

static void add_to_filter(struct bloom *filter, const struct stretch *stretch, const struct key128 *keys, size_t count)
{
	struct key128 stretched[FILTER_BATCH];

	for (size_t at = 0; at < count; at += FILTER_BATCH) {
		size_t batch = smaller(count - at, FILTER_BATCH);

		for (size_t i = 0; i < batch; i++)
			stretched[i] = stretch_key(stretch, keys[at + i]);
		bloom_add_many(filter, stretched, batch);
	}
}

static int write_blocks(struct draft *draft, struct error *err)
{
	const struct sorted_keys *sorted = draft->sorted;
	struct stretch stretch = stretch_for(&draft->entry);
	struct buf *out = &draft->out;

	for (size_t at = 0; at < sorted->count;) {
		struct key_block_plan plan = key_block_plan(sorted, at, draft->writer->options.block_size);

		if (out->len + plan.size >= RUN_WRITER_BUFFER && flush(draft, err) < 0)
			return -1;

		char *block = buf_reserve(out, plan.size);

		if (!block)
			return error_no_memory(err);
		key_block_encode(sorted, at, plan, block);
		piece_seal(block, plan.size, draft->writer->contents.id, draft->out_offset + out->len);
		out->len += plan.size;
		add_to_filter(&draft->filter, &stretch, sorted->keys + at, plan.shape.count);
		at += plan.shape.count;
	}
	return flush(draft, err);
}

static int write_table(struct draft *draft, struct error *err)
{
	struct table_entry *entry = &draft->entry;
	uint64_t id = draft->writer->contents.id, filter_bytes = bloom_size(entry->shape);

	entry->offset = atomic_fetch_add(&draft->writer->end, entry->blocks_bytes + draft->index.len + filter_bytes);
	draft->out_offset = entry->offset;
	if (!buf_reserve(&draft->out, smaller(entry->blocks_bytes, RUN_WRITER_BUFFER - 1)))
		return error_no_memory(err);
	if (bloom_init(&draft->filter, entry->shape, err) < 0 || write_blocks(draft, err) < 0)
		return -1;
	piece_seal(draft->index.data, draft->index.len, id, draft->out_offset);
	entry->filter_checksum = piece_checksum(draft->filter.bits, filter_bytes, id, table_filter_offset(entry));
	if (write_bytes(draft, draft->index.data, draft->index.len, err) < 0)
		return -1;
	return write_bytes(draft, draft->filter.bits, filter_bytes, err);
}

static int list_table(struct run_writer *writer, const struct table_entry *entry, struct error *err)
{
	struct contents *contents = &writer->contents;

	pthread_mutex_lock(&writer->mutex);

	int result = array_reserve(&contents->tables, &writer->capacity, contents->count + 1, sizeof(*entry), err);

	if (result == 0)
		contents->tables[contents->count++] = *entry;
	pthread_mutex_unlock(&writer->mutex);
	return result;
}

int run_writer_add(struct run_writer *writer, const struct sorted_keys *sorted, struct error *err)
{
	if (!sorted->count)
		return 0;

	struct draft draft = { .writer = writer, .sorted = sorted };
	bool failed = plan_table(&draft, err) < 0 || write_table(&draft, err) < 0;

	buf_free(&draft.index);
	buf_free(&draft.out);
	bloom_free(&draft.filter);
	return failed ? -1 : list_table(writer, &draft.entry, err);
}

static int compare_tables(const void *left, const void *right)
{
	const struct table_entry *a = left, *b = right;

	return key128_less(b->first, a->first) - key128_less(a->first, b->first);
}

static int write_contents(struct run_writer *writer, struct error *err)
{
	struct buf bytes = { 0 };
	struct file *file = NULL;

	writer->contents.tables_bytes = writer->end;
	if (writer->contents.count)
		qsort(writer->contents.tables, writer->contents.count, sizeof(struct table_entry), compare_tables);
	contents_encode(&bytes, &writer->contents);

	bool failed = buf_check(&bytes, err) < 0 || create_file(writer, RUN_CONTENTS_FILE, &file, err) < 0 ||
		      file_write(file, bytes.data, bytes.len, 0, err) < 0 || file_sync(file, err) < 0;

	file_close(&file);
	buf_free(&bytes);
	return failed ? -1 : 0;
}

int run_writer_finish(struct run_writer *writer, struct error *err)
{
	char header[RUN_HEADER_BYTES];

	contents_header(&writer->contents, header);
	if (file_write(writer->file, header, sizeof(header), 0, err) < 0)
		return -1;
	/* Started first, so that one commit of the file system's journal can serve all three syncs. */
	file_start_sync(writer->file);
	if (write_contents(writer, err) < 0 || file_sync(writer->file, err) < 0)
		return -1;
	return env_sync_dir(writer->env, writer->path, err);
}
