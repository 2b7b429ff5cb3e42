#include <stdlib.h>

#include "store/lsm/table/private.h"

static int fetch_block(struct table_cursor *cursor, struct table_section section, struct error *err)
{
	struct table *table = cursor->table;

	cache_release(&cursor->block);
	if (cursor->cached) {
		cursor->block = cache_find(table->cache, table->cache_owner, section.offset);
		if (cursor->block)
			return 0;
		counter_add(&table->counters->block_reads, 1);
	}
	if (cache_block_create(section.len + SECTION_CHECKSUM_BYTES, &cursor->block, err) < 0 ||
	    table_index_read_section(cursor->index, section, cache_block_data(cursor->block), err) < 0)
		return table_failed(table, err);
	if (cursor->cached)
		cache_insert(table->cache, table->cache_owner, section.offset, cursor->block);
	return 0;
}

static int block_failed(struct table *table, struct error *err)
{
	if (err->code == EBADMSG)
		error_prefix(err, "%s is damaged", table->path);
	return table_failed(table, err);
}

static int enter_block(struct table_cursor *cursor, size_t at, struct slice key, struct error *err)
{
	cursor->at = at;
	if (at == cursor->index->block_count)
		return 0;

	struct table_section section = cursor->index->blocks[at].section;

	if (fetch_block(cursor, section, err) < 0)
		return -1;

	struct slice block = slice_make(cache_block_data(cursor->block), section.len);
	int found = block_seek(&cursor->reader, block, key, &cursor->base.cell, err);

	if (!found)
		error_fill(err, EBADMSG, "a block ends before the key that the index gives");
	return found > 0 ? 1 : block_failed(cursor->table, err);
}

/* `found` is what the cursor's last move gave. */
static int pass_damage(struct table_cursor *cursor, int found, struct error *err)
{
	while (found < 0 && damage_is_passed(cursor->damage, err))
		found = cursor->index ? enter_block(cursor, cursor->at + 1, slice_of(""), err) : 0;
	return found;
}

static int cursor_seek(struct cell_cursor *base, struct slice key, struct error *err)
{
	struct table_cursor *cursor = (struct table_cursor *)base;

	if (!cursor->index && table_need_index(cursor->table, &cursor->index, err) < 0)
		return pass_damage(cursor, -1, err);
	return pass_damage(cursor, enter_block(cursor, table_index_find(cursor->index, key), key, err), err);
}

static int cursor_next(struct cell_cursor *base, struct error *err)
{
	struct table_cursor *cursor = (struct table_cursor *)base;
	int found = block_next(&cursor->reader, &base->cell, err);

	if (found > 0)
		return 1;
	found = found ? block_failed(cursor->table, err) : enter_block(cursor, cursor->at + 1, slice_of(""), err);
	return pass_damage(cursor, found, err);
}

/* A failure is left for the seek to meet. */
static const struct first_key *find_first_key(struct table *table, uint8_t salt)
{
	AUTO(table_cursor_clear) struct table_cursor cursor = table_cursor_make(table, true);
	struct first_key *none = NULL, *first;
	struct error ignored;

	if (table->first_keys[salt] || cursor_seek(&cursor.base, slice_make((char *)&salt, 1), &ignored) <= 0 ||
	    !(first = malloc(sizeof(*first) + cursor.base.cell.key.len)))
		return table->first_keys[salt];
	first->len = cursor.base.cell.key.len;
	memcpy(first->bytes, cursor.base.cell.key.data, first->len);
	if (!atomic_compare_exchange_strong(&table->first_keys[salt], &none, first))
		free(first);
	return table->first_keys[salt];
}

/*
 * Every table holds some of each bucket, but the first few of a bucket are in one or two. So a table remembers how each
 * of its buckets begins, and a short scan reads a block of only the tables that it reaches.
 */
static bool cursor_foresee(struct cell_cursor *base, struct slice key)
{
	const struct first_key *first =
		key.len && (uint8_t)key.data[0] < FIRST_KEYS
			? find_first_key(((struct table_cursor *)base)->table, (uint8_t)key.data[0])
			: NULL;

	if (!first || slice_compare(slice_make(first->bytes, first->len), key) < 0)
		return false;
	base->cell.key = slice_make(first->bytes, first->len);
	return true;
}

void table_cursor_clear(struct table_cursor *cursor)
{
	cache_release(&cursor->block);
	block_reader_free(&cursor->reader);
}

static void cursor_close(struct cell_cursor *base)
{
	struct table_cursor *cursor = (struct table_cursor *)base;

	table_cursor_clear(cursor);
	table_release(&cursor->table);
	free(cursor);
}

struct table_cursor table_cursor_make(struct table *table, bool cached)
{
	return (struct table_cursor){ { cursor_seek, cursor_next, cursor_close }, table, cached };
}

int table_open_cursor(struct table *table, struct table_reading reading, struct cell_cursor **cursor_r,
		      struct error *err)
{
	struct table_cursor *cursor = malloc(sizeof(*cursor));

	if (!cursor)
		return error_no_memory(err);
	*cursor = table_cursor_make(table_hold(table), reading.cached);
	cursor->damage = reading.damage;
	cursor->base.foresee = reading.salted ? cursor_foresee : NULL;
	*cursor_r = &cursor->base;
	return 0;
}
