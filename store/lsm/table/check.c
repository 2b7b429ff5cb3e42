/* Reading a whole table, to verify it or to copy it. */
#include <stdlib.h>

#include "store/lsm/table/private.h"

/* Whether the filter, the index and the restart points lead to the cell at the cursor, which is its key's newest. */
static int is_reachable(struct table_cursor *cursor, struct block_reader *reader, const struct bloom *filter,
			struct error *err)
{
	struct slice key = cursor->base.cell.key;
	struct slice block = slice_make(cache_block_data(cursor->block), cursor->index->blocks[cursor->at].section.len);
	struct stored_cell cell;
	int found = block_seek(reader, block, key, &cell, err);

	if (found < 0 && err->code == ENOMEM)
		return -1;
	return found > 0 && slice_equal(cell.key, key) && cell.sequence == cursor->base.cell.sequence &&
	       table_index_find(cursor->index, key) == cursor->at && bloom_may_contain(filter, bloom_hash(key));
}

static int check_cells(struct table_cursor *cursor, const struct bloom *filter, struct error *err)
{
	const struct stored_cell *cell = &cursor->base.cell;
	struct block_reader reader = { 0 };
	AUTO(buf_free) struct buf last_key = { 0 };
	struct stored_cell last = { .sequence = UINT64_MAX };
	int found = cursor->base.seek(&cursor->base, slice_of(""), err);

	while (found > 0) {
		int sound = stored_cell_precedes(&last, cell);

		if (sound && (!last.key.data || !slice_equal(last.key, cell->key)))
			sound = is_reachable(cursor, &reader, filter, err);
		if (sound <= 0) {
			found = sound ? -1
				      : error_damage(err, cursor->table->path, "a lookup would miss one of its keys");
			break;
		}
		buf_clear(&last_key);
		buf_append_slice(&last_key, cell->key);
		last = (struct stored_cell){ .key = buf_slice(&last_key), .sequence = cell->sequence };
		found = buf_check(&last_key, err) < 0 ? -1 : cursor->base.next(&cursor->base, err);
	}
	block_reader_free(&reader);
	return found;
}

int table_verify(struct table *table, struct error *err)
{
	AUTO(table_cursor_clear) struct table_cursor cursor = table_cursor_make(table, false);
	struct table_index *index = NULL;
	AUTO(bloom_free) struct bloom filter = { 0 };
	struct file *file;
	int result = -1;

	if (table_need_file(table, &file, err) == 0 && table_index_read(file, &table->info, &index, err) == 0 &&
	    table_index_read_filter(index, &filter, err) == 0) {
		cursor.index = index;
		result = check_cells(&cursor, &filter, err);
	}
	table_index_free(&index);
	return result < 0 ? error_name_repair(err) : 0;
}

int table_copy(struct table *table, const char *dir, struct error *err)
{
	AUTO(file_close) struct file *copy = NULL;
	char path[PATH_MAX];

	if (table_verify(table, err) < 0 || layout_path(dir, NUMBERED_TABLE, table->info.number, path, err) < 0 ||
	    file_open(table->env, path, OPEN_CREATE, &copy, err) < 0)
		return -1;

	return file_copy(table->file, copy, table->info.bytes, err);
}
