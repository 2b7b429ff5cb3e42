/* The input is a table, whose checksums are mended. If it passes verification, a lookup finds each key of a scan. */
#include "store/lsm/table/index.h"
#include "store/lsm/table/table.h"
#include "tests/fuzz/fuzz.h"
#include "tests/store/lsm/samples.h"
#include "tests/store/rigs/sim.h"

#define NUMBER 1
#define FOLDER "/state"
#define PATH FOLDER "/000001.table"

static void mend_section(struct buf *bytes, uint64_t start, uint64_t end)
{
	if (start < end && end - start >= SECTION_CHECKSUM_BYTES && end <= bytes->len) {
		end -= SECTION_CHECKSUM_BYTES;
		save_le64(bytes->data + end, section_checksum(bytes->data + start, end - start, NUMBER, start));
	}
}

/* First the sections that the footer gives, and then the blocks that the index gives. */
static void put_mended(struct env *env, struct buf *bytes, const struct table_info *info)
{
	struct table_index *index = NULL;
	struct file *file;
	struct error err;

	if (bytes->len >= TABLE_FOOTER_BYTES) {
		uint64_t footer = bytes->len - TABLE_FOOTER_BYTES, filter = load_le64(bytes->data + footer + 8);

		mend_section(bytes, load_le64(bytes->data + footer), filter);
		mend_section(bytes, filter, footer);
		mend_section(bytes, footer, bytes->len);
	}
	put_file(env, PATH, buf_slice(bytes));
	assert_ok(file_open(env, PATH, OPEN_READ, &file, &err));
	table_index_read(file, info, &index, &err);
	for (size_t i = 0; index && i < index->block_count; i++) {
		struct table_section block = index->blocks[i].section;

		mend_section(bytes, block.offset, block.offset + block.len + SECTION_CHECKSUM_BYTES);
	}
	table_index_free(&index);
	file_close(&file);
	put_file(env, PATH, buf_slice(bytes));
}

static void read_table(struct table *table)
{
	struct cell_cursor *cursor;
	struct stored_cell cell;
	struct buf value = { 0 };
	struct error err;
	bool sound = table_verify(table, &err) == 0;
	int found;

	assert_ok(table_open_cursor(table, (struct table_reading){ .cached = true }, &cursor, &err));
	for (found = cursor->seek(cursor, slice_of(""), &err); found > 0; found = cursor->next(cursor, &err)) {
		struct slice key = cursor->cell.key;

		table_may_hold_prefix(table, key);
		if (table_get(table, key, bloom_hash(key), &cell, &value, &err) != 1 && sound)
			abort();
	}
	if (found < 0 && (sound || !error_is_lasting(&err)))
		abort();
	cell_cursor_close(&cursor);
	buf_free(&value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct table_info info = { NUMBER, size };
	struct read_counters counters = { 0 };
	struct sim *sim = sim_create(1);
	struct buf bytes = { 0 };
	struct table *table;
	struct cache *cache;
	struct error err;

	buf_append(&bytes, data, size);
	assert_ok(env_make_dir(sim_env(sim), FOLDER, &err));
	put_mended(sim_env(sim), &bytes, &info);
	assert_ok(cache_create(1024, &cache, &err));
	assert_ok(table_open(sim_env(sim), FOLDER, &info, cache, &counters, &table, &err));
	read_table(table);
	table_release(&table);
	cache_destroy(&cache);
	sim_destroy(&sim);
	buf_free(&bytes);
	return 0;
}
