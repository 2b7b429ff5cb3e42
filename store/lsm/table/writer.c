#include "store/lsm/table/writer.h"

#include <stdlib.h>

#include "base/units.h"
#include "store/bloom/bloom.h"
#include "store/lsm/table/block.h"
#include "store/lsm/table/format.h"

#define WRITE_BYTES (256 * KIB)
/* Handing the disk a little at a time keeps the WAL's syncs from queueing behind a whole table. */
#define WRITEBACK_BYTES (2 * MIB)
#define HASHES_HELD 256

/* A lookup asks every table, and most are small: a low rate costs those little memory. */
#define SMALL_TABLE_KEYS 250000
#define LOW_RATE 0.001
#define USUAL_RATE 0.01

struct table_writer {
	struct table_writer_options options;
	struct table_info info; /* `bytes` counts what is in the file, without `pending` */
	struct file *file;
	struct block_builder block;
	struct buf pending, index;
	struct bloom filter;
	struct key128 hashes[HASHES_HELD]; /* on their way to the filter, which takes many faster than one */
	size_t hash_count;
	bool finished;
};

int table_writer_create(struct env *env, const char *dir, const struct table_writer_options *options,
			struct table_writer **writer_r, struct error *err)
{
	uint64_t hashes = options->expected_keys * (options->filter_prefix ? 2 : 1) + 1;
	double rate = hashes <= SMALL_TABLE_KEYS || options->low_filter_rate ? LOW_RATE : USUAL_RATE;
	struct table_writer *writer = calloc(1, sizeof(*writer));
	char path[PATH_MAX];

	if (!writer)
		return error_no_memory(err);
	if (bloom_init(&writer->filter, bloom_shape_for(hashes, rate), err) < 0 ||
	    layout_path(dir, NUMBERED_TABLE, options->number, path, err) < 0 ||
	    file_open(env, path, OPEN_CREATE, &writer->file, err) < 0) {
		table_writer_destroy(&writer);
		return -1;
	}
	writer->options = *options;
	writer->info.number = options->number;
	writer->info.filter_bytes = bloom_size(writer->filter.shape);
	writer->info.oldest_timestamp = UINT64_MAX;
	signature_encode(&writer->pending, TABLE_MAGIC, TABLE_VERSION);
	encode_varint(&writer->index, options->filter_prefix);
	bloom_shape_encode(&writer->index, writer->filter.shape);
	*writer_r = writer;
	return 0;
}

void table_writer_destroy(struct table_writer **writer)
{
	struct table_writer *self = *writer;
	struct error ignored;

	if (!self)
		return;
	if (self->file && !self->finished)
		env_remove(self->file->env, self->file->path, &ignored);
	file_close(&self->file);
	block_builder_free(&self->block);
	buf_free(&self->pending);
	buf_free(&self->index);
	bloom_free(&self->filter);
	free(self);
	*writer = NULL;
}

static uint64_t position(const struct table_writer *writer)
{
	return writer->info.bytes + writer->pending.len;
}

static int write_through(struct table_writer *writer, struct slice bytes, struct error *err)
{
	uint64_t offset = writer->info.bytes;

	if (file_write(writer->file, bytes.data, bytes.len, offset, err) < 0)
		return -1;
	writer->info.bytes += bytes.len;
	if (offset / WRITEBACK_BYTES != writer->info.bytes / WRITEBACK_BYTES)
		file_start_sync(writer->file);
	return 0;
}

static int write_pending(struct table_writer *writer, struct error *err)
{
	if (buf_check(&writer->pending, err) < 0 || write_through(writer, buf_slice(&writer->pending), err) < 0)
		return -1;
	buf_clear(&writer->pending);
	return 0;
}

static int write_section(struct table_writer *writer, struct slice bytes, struct error *err)
{
	uint64_t sum = section_checksum(bytes.data, bytes.len, writer->info.number, position(writer));

	if (writer->pending.len + bytes.len > WRITE_BYTES && write_pending(writer, err) < 0)
		return -1;
	if (bytes.len <= WRITE_BYTES)
		buf_append_slice(&writer->pending, bytes);
	else if (write_through(writer, bytes, err) < 0)
		return -1;
	encode_le64(&writer->pending, sum);
	return buf_check(&writer->pending, err);
}

static int end_block(struct table_writer *writer, struct error *err)
{
	struct block_builder *block = &writer->block;

	if (!block->cells)
		return 0;
	block_builder_finish(block);
	if (buf_check(&block->bytes, err) < 0 || write_section(writer, buf_slice(&block->bytes), err) < 0)
		return -1;
	index_entry_encode(&writer->index, buf_slice(&block->last_key), block->bytes.len);
	buf_clear(&block->bytes);
	return 0;
}

static void drain_hashes(struct table_writer *writer)
{
	bloom_add_many(&writer->filter, writer->hashes, writer->hash_count);
	writer->hash_count = 0;
}

static void add_to_filter(struct table_writer *writer, struct slice bytes)
{
	writer->hashes[writer->hash_count++] = bloom_hash(bytes);
	if (writer->hash_count == HASHES_HELD)
		drain_hashes(writer);
}

static void note_key(struct table_writer *writer, struct slice key)
{
	struct slice last = buf_slice(&writer->block.last_key);
	struct slice prefix = slice_make(key.data, writer->options.filter_prefix);

	if (writer->info.keys && slice_equal(key, last))
		return;
	writer->info.keys++;
	add_to_filter(writer, key);
	if (prefix.len && prefix.len <= key.len && !slice_starts_with(last, prefix))
		add_to_filter(writer, prefix);
}

int table_writer_add(struct table_writer *writer, const struct stored_cell *cell, struct error *err)
{
	struct table_info *info = &writer->info;

	note_key(writer, cell->key);
	if (cell->sequence > info->last_sequence)
		info->last_sequence = cell->sequence;
	if (cell->timestamp < info->oldest_timestamp)
		info->oldest_timestamp = cell->timestamp;
	if (cell->timestamp > info->newest_timestamp)
		info->newest_timestamp = cell->timestamp;
	block_builder_add(&writer->block, cell);
	if (writer->block.bytes.failed)
		return error_no_memory(err);
	return writer->block.bytes.len >= writer->options.block_size ? end_block(writer, err) : 0;
}

int table_writer_finish(struct table_writer *writer, struct table_info *info_r, struct error *err)
{
	char footer[TABLE_FOOTER_BYTES - SECTION_CHECKSUM_BYTES];

	drain_hashes(writer);
	if (end_block(writer, err) < 0 || buf_check(&writer->index, err) < 0)
		return -1;
	save_le64(footer, position(writer));
	if (write_section(writer, buf_slice(&writer->index), err) < 0)
		return -1;
	save_le64(footer + 8, position(writer));
	if (write_section(writer, slice_make(writer->filter.bits, writer->info.filter_bytes), err) < 0 ||
	    write_section(writer, slice_make(footer, sizeof(footer)), err) < 0 || write_pending(writer, err) < 0 ||
	    file_sync(writer->file, err) < 0)
		return -1;
	writer->finished = true;
	*info_r = writer->info;
	return 0;
}
