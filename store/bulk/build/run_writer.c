#include "store/bulk/build/run_writer.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/units.h"
#include "store/bulk/contents.h"
#include "store/bulk/stop.h"
#include "store/common/unique.h"

#define DEFAULT_BLOCK_SIZE 4096
#define MIN_BLOCK_SIZE 64
#define MAX_BLOCK_SIZE 65536
#define WRITEBACK_EVERY (8 * MIB)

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
struct pending_table {
	struct run_writer *writer;
	const struct sorted_keys *sorted;
	struct table_entry entry;
	struct buf *index, *out;
	struct region *filter;
	uint64_t out_offset;
};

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
	writer->contents.filter = options->filter;
	pthread_mutex_init(&writer->mutex, NULL);
	if (unique_number(&writer->contents.id, err) < 0 || path_format(writer->path, err, "%s", path) < 0 ||
	    env_make_dir(env, path, err) < 0 ||
	    file_open_in(writer->env, writer->path, RUN_TABLES_FILE, OPEN_CREATE, &writer->file, err) < 0) {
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
	free((*writer)->contents.tables);
	free(*writer);
	*writer = NULL;
}

uint64_t run_writer_key_cost(const struct run_writer *writer)
{
	const struct builder_options *options = &writer->options;
	uint64_t filter =
		filter_types[options->filter].build_memory(SMALL_TABLE_KEYS, options->rate) / SMALL_TABLE_KEYS;
	uint64_t state_and_index = 2;

	return sizeof(struct key128) + state_and_index + filter + 1 +
	       (writer->options.keep_text ? sizeof(struct slice) : 0);
}

/* Makes the index, and so learns the table's size before any of it is written. */
static int plan_table(struct pending_table *pending, struct error *err)
{
	const struct sorted_keys *sorted = pending->sorted;
	struct table_entry *entry = &pending->entry;

	entry->first = sorted->keys[0];
	entry->last = sorted->keys[sorted->count - 1];
	entry->keys = sorted->count;
	for (size_t at = 0; at < sorted->count; entry->blocks++) {
		struct key_block_plan plan = key_block_plan(sorted, at, pending->writer->options.block_size);

		entry->blocks_bytes += plan.size;
		encode_be64(pending->index, sorted->keys[at].high);
		encode_be64(pending->index, sorted->keys[at].low);
		encode_le32(pending->index, entry->blocks_bytes);
		at += plan.shape.count;
	}
	encode_le64(pending->index, 0);
	for (size_t i = 0; sorted->texts && i < sorted->count; i++)
		entry->text_bytes += sorted->texts[i].len;
	return buf_check(pending->index, err);
}

static int write_bytes(struct pending_table *pending, const void *data, size_t len, struct error *err)
{
	struct run_writer *writer = pending->writer;

	if (stop_check(writer->options.stop, err) < 0 ||
	    file_write(writer->file, data, len, pending->out_offset, err) < 0)
		return -1;
	pending->out_offset += len;
	if (atomic_fetch_add(&writer->written, len) % WRITEBACK_EVERY + len >= WRITEBACK_EVERY)
		file_start_sync(writer->file);
	return 0;
}

static int flush(struct pending_table *pending, struct error *err)
{
	size_t len = pending->out->len;

	pending->out->len = 0;
	return write_bytes(pending, pending->out->data, len, err);
}

static int write_blocks(struct pending_table *pending, struct error *err)
{
	const struct sorted_keys *sorted = pending->sorted;
	struct buf *out = pending->out;

	for (size_t at = 0; at < sorted->count;) {
		struct key_block_plan plan = key_block_plan(sorted, at, pending->writer->options.block_size);

		if (out->len + plan.size >= RUN_WRITER_BUFFER && flush(pending, err) < 0)
			return -1;

		char *block = buf_reserve(out, plan.size);

		if (!block)
			return error_no_memory(err);
		key_block_encode(sorted, at, plan, block);
		piece_seal(block, plan.size, pending->writer->contents.id, pending->out_offset + out->len);
		out->len += plan.size;
		at += plan.shape.count;
	}
	return flush(pending, err);
}

static int write_table(struct pending_table *pending, struct error *err)
{
	struct table_entry *entry = &pending->entry;
	uint64_t id = pending->writer->contents.id, filter_bytes;
	const struct builder_options *options = &pending->writer->options;
	const struct stretch stretch = stretch_for(entry->first, entry->last);

	if (filter_types[options->filter].build(pending->sorted->keys, entry->keys, &stretch, options->rate,
						&entry->shape, pending->filter, err) < 0)
		return -1;
	filter_bytes = entry->filter_bytes = filter_types[options->filter].size(&entry->shape);

	entry->offset =
		atomic_fetch_add(&pending->writer->end, entry->blocks_bytes + pending->index->len + filter_bytes);
	pending->out_offset = entry->offset;
	if (!buf_reserve(pending->out, smaller(entry->blocks_bytes, RUN_WRITER_BUFFER - 1)))
		return error_no_memory(err);
	if (write_blocks(pending, err) < 0)
		return -1;
	piece_seal(pending->index->data, pending->index->len, id, pending->out_offset);
	entry->filter_checksum = piece_checksum(pending->filter->data, filter_bytes, id, table_filter_offset(entry));
	if (write_bytes(pending, pending->index->data, pending->index->len, err) < 0)
		return -1;
	return write_bytes(pending, pending->filter->data, filter_bytes, err);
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

int run_writer_add(struct run_writer *writer, const struct sorted_keys *sorted, struct table_buffers *buffers,
		   struct error *err)
{
	struct pending_table pending = { writer, sorted, .index = &buffers->index, &buffers->out, &buffers->filter };

	if (!sorted->count)
		return 0;
	buf_clear(pending.index);
	buf_clear(pending.out);
	if (plan_table(&pending, err) < 0 || write_table(&pending, err) < 0)
		return -1;
	return list_table(writer, &pending.entry, err);
}

void table_buffers_free(struct table_buffers *buffers)
{
	buf_free(&buffers->index);
	buf_free(&buffers->out);
	region_free(&buffers->filter);
}

static int compare_tables(const void *left, const void *right)
{
	const struct table_entry *a = left, *b = right;

	return key128_less(b->first, a->first) - key128_less(a->first, b->first);
}

static int write_contents(struct run_writer *writer, struct error *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	AUTO(file_close) struct file *file = NULL;

	writer->contents.tables_bytes = writer->end;
	if (writer->contents.count)
		qsort(writer->contents.tables, writer->contents.count, sizeof(struct table_entry), compare_tables);
	contents_encode(&bytes, &writer->contents);

	if (buf_check(&bytes, err) < 0 ||
	    file_open_in(writer->env, writer->path, RUN_CONTENTS_FILE, OPEN_CREATE, &file, err) < 0 ||
	    file_write(file, bytes.data, bytes.len, 0, err) < 0 || file_sync(file, err) < 0)
		return -1;
	return 0;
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
