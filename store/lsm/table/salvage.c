#include "store/lsm/table/salvage.h"

#include "store/common/mend.h"
#include "store/lsm/table/block.h"
#include "store/lsm/table/index.h"

/* What an index holds before its entries. Any block is larger. */
#define INDEX_HEAD_MAX_BYTES 20

struct reading {
	struct table_salvage *salvage;
	const struct table_info *info;
	struct block_reader reader;
	struct buf last_key;
	uint64_t last_sequence, keys;
	bool had_gap, in_gap;
};

static void copy_key(struct buf *to, struct slice key)
{
	buf_clear(to);
	buf_append_slice(to, key);
}

static void note_gap(struct reading *reading)
{
	if (!reading->had_gap)
		copy_key(&reading->salvage->after, buf_slice(&reading->last_key));
	buf_clear(&reading->salvage->before);
	reading->had_gap = reading->in_gap = true;
}

static int take_cell(struct reading *reading, const struct stored_cell *cell, struct error *err)
{
	const struct stored_cell last = { buf_slice(&reading->last_key), .sequence = reading->last_sequence };

	if (reading->keys && !stored_cell_precedes(&last, cell)) {
		note_gap(reading);
		return 0;
	}
	if (reading->in_gap)
		copy_key(&reading->salvage->before, cell->key);
	reading->in_gap = false;
	reading->keys += !reading->keys || !slice_equal(last.key, cell->key);
	reading->last_sequence = cell->sequence;
	copy_key(&reading->last_key, cell->key);
	return buf_check(&reading->last_key, err) < 0 ? -1
						      : reading->salvage->take(reading->salvage->context, cell, err);
}

static int take_block(struct reading *reading, struct slice block, struct error *err)
{
	struct stored_cell cell;
	int found = block_seek(&reading->reader, block, slice_of(""), &cell, err);

	for (; found > 0; found = block_next(&reading->reader, &cell, err))
		if (take_cell(reading, &cell, err) < 0)
			return -1;
	if (found < 0 && err->code != EBADMSG)
		return -1;
	if (found < 0)
		note_gap(reading);
	return 0;
}

static int take_indexed_block(struct reading *reading, const struct table_index *index, struct table_section section,
			      struct error *err)
{
	AUTO(buf_free) struct buf scratch = { 0 };
	size_t size = section.len + SECTION_CHECKSUM_BYTES;
	char *bytes = buf_reserve(&scratch, size);

	if (!bytes)
		return error_no_memory(err);
	if (table_index_read_section(index, section, bytes, err) == 0 ||
	    (err->code == EBADMSG && reading->salvage->mends &&
	     mend_flipped_bit(bytes, size, section_seed(index->number, section.offset))))
		return take_block(reading, slice_make(bytes, section.len), err);
	note_gap(reading);
	return error_blames_file(err) ? 0 : -1;
}

/* A block ends in its restart points, of which the first is 0, and their count. */
static bool may_end_block(struct slice file, size_t start, size_t end)
{
	uint64_t restarts = load_le32(file.data + end - 4);

	return restarts && restarts < (end - start) / 4 && !load_le32(file.data + end - 4 * (restarts + 1));
}

static bool is_block(const struct reading *reading, struct slice file, size_t start, size_t end)
{
	return start < end && load_le64(file.data + end) ==
				      section_checksum(file.data + start, end - start, reading->info->number, start);
}

/* The count of keys cannot tell whether the last block was found, since a key's older versions may fill it. */
static bool explains_size(const struct table_info *info, uint64_t block_bytes, uint64_t index_bytes)
{
	return SIGNATURE_BYTES + block_bytes + INDEX_HEAD_MAX_BYTES + index_bytes + info->filter_bytes +
		       (uint64_t)2 * SECTION_CHECKSUM_BYTES + TABLE_FOOTER_BYTES >=
	       info->bytes;
}

/* With no index, the blocks are found by their ends. One begins where the last sound one, or the last seen, ended. */
static int take_unindexed(struct reading *reading, struct env *env, const char *path, struct error *err)
{
	AUTO(buf_free) struct buf content = { 0 };
	AUTO(buf_free) struct buf index = { 0 };
	size_t start = SIGNATURE_BYTES, guess = start, block_bytes = 0;

	if (mend_read_file(env, path, &content, err) < 0)
		return -1;

	struct slice file = buf_slice(&content);
	uint64_t limit = reading->info->bytes - reading->info->filter_bytes;

	for (size_t end = start + 4; end + SECTION_CHECKSUM_BYTES <= file.len && end < limit; end++) {
		if (end < start + 4 || !may_end_block(file, start, end))
			continue;
		if (guess != start && is_block(reading, file, guess, end)) {
			note_gap(reading);
			start = guess;
		}
		guess = end + SECTION_CHECKSUM_BYTES;
		if (!is_block(reading, file, start, end))
			continue;
		if (take_block(reading, slice_make(file.data + start, end - start), err) < 0)
			return -1;
		index_entry_encode(&index, buf_slice(&reading->last_key), end - start);
		block_bytes += guess - start;
		start = guess;
	}
	if (!explains_size(reading->info, block_bytes, index.len))
		note_gap(reading);
	return buf_check(&index, err);
}

static int take_blocks(struct reading *reading, struct env *env, const char *path, struct error *err)
{
	AUTO(file_close) struct file *file = NULL;
	AUTO(table_index_free) struct table_index *index = NULL;

	if (file_open(env, path, OPEN_READ, &file, err) < 0 || table_index_read(file, reading->info, &index, err) < 0)
		return error_blames_file(err) || err->code == ENOENT ? take_unindexed(reading, env, path, err) : -1;
	for (size_t i = 0; i < index->block_count; i++)
		if (take_indexed_block(reading, index, index->blocks[i].section, err) < 0)
			return -1;
	return 0;
}

int table_salvage(struct env *env, const char *path, const struct table_info *info, struct table_salvage *salvage,
		  struct error *err)
{
	struct reading reading = { salvage, info };
	int result = take_blocks(&reading, env, path, err);

	salvage->lost_keys = reading.keys < info->keys ? info->keys - reading.keys : reading.had_gap;
	block_reader_free(&reading.reader);
	buf_free(&reading.last_key);
	return result;
}

void table_salvage_free(struct table_salvage *salvage)
{
	buf_free(&salvage->after);
	buf_free(&salvage->before);
}
