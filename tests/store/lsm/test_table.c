#include <stdio.h>
#include <unistd.h>

#include "store/bloom/bloom.h"
#include "store/lsm/files/layout.h"
#include "store/lsm/table/table.h"
#include "store/lsm/table/writer.h"
#include "tests/store/lsm/samples.h"

#define PREFIX_BYTES 8

struct fixture {
	const char *dir;
	char path[PATH_MAX];
	struct table_info info;
	struct cache *cache;
	struct read_counters counters;
	struct table *table;
};

static void write_table(struct fixture *fixture, size_t cells, uint32_t block_size)
{
	struct table_writer_options options = { 7, cells, block_size, PREFIX_BYTES };
	struct table_writer *writer;
	struct sample sample = { 0 };
	struct error err;

	assert_ok(layout_path(fixture->dir, NUMBERED_TABLE, options.number, fixture->path, &err));
	assert_ok(env_remove(env_system(), fixture->path, &err));
	assert_ok(table_writer_create(env_system(), fixture->dir, &options, &writer, &err));
	for (size_t i = 0; i < cells; i++) {
		sample_make(i, &sample);
		assert_ok(table_writer_add(writer, &sample.cell, &err));
	}
	assert_ok(table_writer_finish(writer, &fixture->info, &err));
	table_writer_destroy(&writer);
}

static void open_table(struct fixture *fixture)
{
	struct error err;

	assert_ok(cache_create(1 << 20, &fixture->cache, &err));
	assert_ok(table_open(env_system(), fixture->dir, &fixture->info, fixture->cache, &fixture->counters,
			     &fixture->table, &err));
}

static void close_table(struct fixture *fixture)
{
	table_release(&fixture->table);
	cache_destroy(&fixture->cache);
}

static int get(struct fixture *fixture, size_t number, struct error *err)
{
	struct stored_cell cell;
	struct buf value = { 0 };
	struct sample newest = { 0 };
	char key[32];

	snprintf(key, sizeof(key), "key%06zu", number);
	sample_make(number / 2 * SAMPLE_VERSIONS, &newest);

	int found = table_get(fixture->table, slice_of(key), bloom_hash(slice_of(key)), &cell, &value, err);

	if (found > 0)
		assert_true(cell.sequence == newest.cell.sequence && slice_equal(cell.value, newest.cell.value));
	buf_free(&value);
	return found;
}

static void test_cells_come_back_at_any_block_size(void **state)
{
	static const struct {
		size_t cells;
		uint32_t block_size;
	} shapes[] = { { 1, 4096 }, { 50, 1 }, { 1000, 100 }, { 1000, 4096 }, { 15000, 1 << 20 } };
	struct fixture fixture = { *state };
	struct cell_cursor *cursor;
	struct error err;

	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		write_table(&fixture, shapes[i].cells, shapes[i].block_size);
		assert_int_equal(fixture.info.keys, (shapes[i].cells + SAMPLE_VERSIONS - 1) / SAMPLE_VERSIONS);
		assert_int_equal(fixture.info.newest_timestamp - fixture.info.oldest_timestamp, shapes[i].cells - 1);
		open_table(&fixture);
		assert_ok(table_verify(fixture.table, &err));
		assert_ok(table_open_cursor(fixture.table, (struct table_reading){ .cached = true }, &cursor, &err));
		assert_gives_samples(cursor, shapes[i].cells);
		cell_cursor_close(&cursor);
		for (size_t number = 0; number < fixture.info.keys * 2; number++)
			assert_int_equal(get(&fixture, number, &err), number % 2 == 0);
		close_table(&fixture);
	}
}

static void test_absent_keys_and_prefixes_cost_no_reads(void **state)
{
	struct fixture fixture = { *state };
	struct error err;
	char prefix[32];
	size_t passed = 0;

	write_table(&fixture, 3000, 100);
	open_table(&fixture);
	for (size_t number = 1; number < 2000; number += 2)
		assert_int_equal(get(&fixture, number, &err), 0);
	assert_in_range(fixture.counters.block_reads, 0, 10);
	assert_int_equal(fixture.counters.false_positives, fixture.counters.filter_hits);
	for (size_t tens = 0; tens < 1200; tens++) {
		snprintf(prefix, sizeof(prefix), "key%05zu", tens);
		if (table_may_hold_prefix(fixture.table, slice_of(prefix)))
			passed++;
		else
			assert_true(tens >= 200);
	}
	assert_in_range(passed, 200, 210);
	assert_true(table_may_hold_prefix(fixture.table, slice_of("key")));
	close_table(&fixture);
}

static void assert_damage_is_named(struct fixture *fixture, struct slice content)
{
	struct error err;

	put_file(env_system(), fixture->path, content);
	open_table(fixture);
	assert_fails_with(table_verify(fixture->table, &err), fixture->path);
	assert_true(error_is_lasting(&err));
	for (size_t number = 0; number < fixture->info.keys * 2; number += 2)
		assert_int_not_equal(get(fixture, number, &err), 0);
	close_table(fixture);
}

static void test_every_flip_and_cut_is_noticed(void **state)
{
	struct fixture fixture = { *state };
	struct buf content = { 0 };
	struct error err;

	write_table(&fixture, 12, 100);
	assert_ok(env_read_file(env_system(), fixture.path, &content, &err));
	for (size_t at = 0; at < content.len; at++) {
		assert_damage_is_named(&fixture, slice_make(content.data, at));
		content.data[at] ^= 4;
		assert_damage_is_named(&fixture, buf_slice(&content));
		content.data[at] ^= 4;
	}
	buf_free(&content);
}

static void test_a_file_that_could_not_be_opened_is_tried_again(void **state)
{
	struct fixture fixture = { *state };
	char aside[PATH_MAX];
	struct error err;

	write_table(&fixture, 12, 100);
	assert_ok(path_format(aside, &err, "%s.aside", fixture.path));
	assert_ok(env_rename(env_system(), fixture.path, aside, &err));
	open_table(&fixture);
	assert_fails_with(get(&fixture, 0, &err), "000007.table is missing");
	assert_ok(env_rename(env_system(), aside, fixture.path, &err));
	assert_int_equal(get(&fixture, 0, &err), 1);
	close_table(&fixture);
}

static void test_an_unfinished_table_is_removed(void **state)
{
	struct table_writer *writer;
	struct error err;

	assert_ok(table_writer_create(env_system(), *state, &(struct table_writer_options){ 1, 1, 1 }, &writer, &err));
	table_writer_destroy(&writer);
	assert_int_equal(rmdir(*state), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(test_cells_come_back_at_any_block_size),
		scratch_test(test_absent_keys_and_prefixes_cost_no_reads),
		scratch_test(test_every_flip_and_cut_is_noticed),
		scratch_test(test_a_file_that_could_not_be_opened_is_tried_again),
		scratch_test(test_an_unfinished_table_is_removed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
