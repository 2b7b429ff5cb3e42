#include "store/bulk/run_cursor.h"

#include <stdlib.h>

#include "base/units.h"
#include "store/common/mend.h"

#define READ_AHEAD (64 * KIB)
/* Each takes milliseconds, and damage to more blocks than this is hardly one bit in each. */
#define MENDED_BLOCKS_MAX 16

static const struct table_entry *current_table(const struct run_cursor *cursor)
{
	return &cursor->run->contents.tables[cursor->table];
}

/* The block's bytes, or NULL. */
static char *read_ahead(struct run_cursor *cursor, struct block_place place, struct error *err)
{
	const struct table_entry *table = current_table(cursor);
	struct buf *ahead = &cursor->ahead;

	if (place.offset < cursor->ahead_offset || place.offset + place.size > cursor->ahead_offset + ahead->len) {
		size_t size =
			larger(place.size, smaller(READ_AHEAD, table->offset + table->blocks_bytes - place.offset));

		buf_clear(ahead);
		buf_reserve(ahead, size);
		if (buf_check(ahead, err) < 0)
			return NULL;
		/* What the disk cannot read may lie beyond this block. */
		while (file_read(cursor->run->file, ahead->data, size, place.offset, err) < 0) {
			if (!cursor->damage || size == place.size)
				return NULL;
			size = place.size;
		}
		ahead->len = size;
		cursor->ahead_offset = place.offset;
	}
	return ahead->data + (place.offset - cursor->ahead_offset);
}

static int enter_block(struct run_cursor *cursor, struct error *err)
{
	const struct run *run = cursor->run;
	struct block_place place = run_block_place(current_table(cursor), cursor->index, cursor->next_block++);
	char *bytes = read_ahead(cursor, place, err);

	if (!bytes)
		return -1;
	if (cursor->counted && run->counters)
		counter_add(&run->counters->block_reads, 1);
	cursor->block_offset = place.offset;
	if (run->mends_blocks && !piece_is_sound(bytes, place.size, run->contents.id, place.offset) &&
	    cursor->mended++ < MENDED_BLOCKS_MAX)
		mend_flipped_bit(bytes, place.size, run->contents.id + place.offset);
	if (!piece_is_sound(bytes, place.size, run->contents.id, place.offset) ||
	    !key_block_open(&cursor->block, slice_make(bytes, place.size), place.first, run->contents.has_texts))
		return run_damage(run, err, "block", place.offset);
	return 1;
}

static void leave_table(struct run_cursor *cursor)
{
	free(cursor->index);
	cursor->index = NULL;
	cursor->table++;
	cursor->next_block = cursor->keys = cursor->text_bytes = 0;
}

/* A failure leaves the cursor past the block or table that is at fault. */
static int next_block(struct run_cursor *cursor, struct error *err)
{
	if (cursor->index && cursor->next_block == current_table(cursor)->blocks) {
		const struct table_entry *table = current_table(cursor);
		bool whole = cursor->keys == table->keys && cursor->text_bytes == table->text_bytes &&
			     key128_equal(cursor->item.key, table->last);

		leave_table(cursor);
		if (!whole)
			return run_damage(cursor->run, err, "table", table->offset);
	}
	if (cursor->table == cursor->run->contents.count || !cursor->run->file)
		return 0;
	if (!cursor->index && run_read_index(cursor->run, current_table(cursor), &cursor->index, err) < 0) {
		leave_table(cursor);
		return -1;
	}
	return enter_block(cursor, err);
}

/* Readers size their memory by the contents, so an item beyond what those promise is never shown. */
static bool item_belongs(struct run_cursor *cursor, struct key128 before)
{
	const struct table_entry *table = current_table(cursor);
	struct key128 key = cursor->item.key;

	cursor->text_bytes += cursor->item.text.len;
	if (cursor->block.index == 1 && key_number(key) != cursor->block.first)
		return false;
	return ++cursor->keys <= table->keys && cursor->text_bytes <= table->text_bytes &&
	       (cursor->keys == 1 || key128_less(before, key)) && !key128_less(table->last, key);
}

static int step(struct run_cursor *cursor, struct error *err)
{
	struct key128 before = cursor->item.key;
	int found = cursor->in_block ? key_block_next(&cursor->block, &cursor->item) : 0;

	if (found == 0) {
		found = next_block(cursor, err);
		if (found <= 0)
			return found;
		found = key_block_next(&cursor->block, &cursor->item);
	}
	if (found <= 0 || !item_belongs(cursor, before))
		return run_damage(cursor->run, err, "block", cursor->block_offset);
	return 1;
}

int run_cursor_next(struct run_cursor *cursor, struct error *err)
{
	int found;

	do {
		found = step(cursor, err);
		cursor->in_block = found > 0;
	} while (found < 0 && damage_is_passed(cursor->damage, err));
	return found < 0 ? error_name_repair(err) : found;
}

void run_cursor_free(struct run_cursor *cursor)
{
	free(cursor->index);
	buf_free(&cursor->ahead);
}

struct run_range run_range(struct run *run, size_t number, size_t count)
{
	size_t tables = run->contents.count;
	struct run_range range = { run, tables * number / count, tables * (number + 1) / count };

	for (size_t i = range.first; i < range.end; i++) {
		range.keys += run->contents.tables[i].keys;
		range.text_bytes += run->contents.tables[i].text_bytes;
	}
	return range;
}

int run_range_visit(struct run_range range, bulk_visitor *visit, void *context, struct error *err)
{
	AUTO(run_cursor_free) struct run_cursor cursor = { range.run, .table = range.first };
	int found;

	while ((found = run_cursor_next(&cursor, err)) > 0 && cursor.table < range.end)
		if (visit(context, &cursor.item, err) < 0)
			return -1;
	return found < 0 ? -1 : 0;
}
