/* What flushes, compactions and trims leave on the disk. */
#include "base/units.h"
#include "store/repair.h"
#include "tests/store/lsm/bed.h"

static void test_compaction_leaves_no_trace_of_a_deleted_cell(void **state)
{
	struct bed *bed = *state;
	struct error err;

	bed->families[0].time_to_live = DAY;
	bed_open(bed);
	bed_put(bed, 0, "~the last key, which the index holds", "an old secret");
	bed_fill(bed, 0, 0, 3000);
	bed_put(bed, 0, "~the last key, which the index holds", "a new secret");
	bed_put(bed, 0, "~the last key, which the index holds", NULL);
	assert_true(bed_files_hold(bed, "an old secret") && bed_files_hold(bed, "a new secret"));
	assert_ok(store_compact(bed->store, 0, &err));
	assert_false(bed_files_hold(bed, "secret") || bed_files_hold(bed, "the last key"));
	assert_int_equal(count_keys(bed->store, 0), 3000);
	/* The family is still in slices of time, so that its oldest cells can go without a rewrite of all. */
	assert_in_range(bed_stats(bed, 0).tables, 3, 17);

	store_interrupt(bed->store);
	assert_fails_with(store_compact(bed->store, 0, &err), "interrupted");
}

static void test_a_trim_frees_room_and_rewrites_little(void **state)
{
	struct bed *bed = *state;
	struct error err;

	bed->families[0].time_to_live = DAY;
	bed_open(bed);

	uint64_t start = env_now(bed->env);

	bed_fill(bed, 0, 0, 8000);

	struct family_stats before = bed_stats(bed, 0);

	assert_ok(store_trim(bed->store, 0, start + 4000 * MILLISECOND, &err));

	struct family_stats after = bed_stats(bed, 0);

	assert_int_equal(count_keys(bed->store, 0), 4000);
	assert_int_equal(after.oldest_timestamp, start + 4000 * MILLISECOND);
	assert_in_range(after.disk_bytes, 1, before.disk_bytes * 55 / 100);
	assert_in_range(after.bytes_compacted - before.bytes_compacted, 0, before.disk_bytes / 7);
	assert_false(bed_files_hold(bed, "number 3999."));

	assert_ok(store_trim(bed->store, 0, UINT64_MAX, &err));
	assert_int_equal(bed_stats(bed, 0).disk_bytes, 0);
	bed_put(bed, 0, "later", "value");
	bed_open(bed);
	assert_int_equal(count_keys(bed->store, 0), 1);
}

static void test_a_failed_write_does_not_come_back_after_a_trim(void **state)
{
	AUTO(batch_free) struct batch batch = { 0 };
	struct bed *bed = *state;
	struct error err;

	bed_open(bed);
	bed_put(bed, 1, "this", "makes the WAL");
	batch_put(&batch, 0, slice_of("key"), slice_of("value"));
	/* The record is written, and then can be neither synced nor cut off. */
	sim_set_fault(bed->sim, (struct fault){ CALLS_THAT_CHANGE, EIO, .after = 1, true });
	assert_fails_with(store_write(bed->store, &batch, true, &err), "cannot sync");
	sim_set_fault(bed->sim, (struct fault){ 0 });
	assert_ok(store_trim(bed->store, 0, env_now(bed->env) + 1, &err));

	struct store *reader = bed_open_reader(bed, BED_DIR);

	assert_holds(reader, 0, "key", NULL);
	store_close(&reader);
}

static void test_expired_tables_are_dropped_unread(void **state)
{
	struct bed *bed = *state;
	char path[PATH_MAX];
	struct error err;

	bed->families[0].time_to_live = DAY;
	bed_open(bed);
	bed_fill(bed, 0, 0, 500);
	require(bed_count_files(bed, ".table", path));
	put_file(bed->env, path, slice_of("not a table"));
	bed_open(bed);
	sim_move_clock(bed->sim, DAY);
	assert_ok(store_flush(bed->store, &err));
	assert_int_equal(bed_count_files(bed, ".table", NULL), 0);
	assert_int_equal(bed_stats(bed, 0).bytes_compacted, 0);
}

static void test_a_damaged_table_does_not_stop_newer_ones_from_merging(void **state)
{
	struct bed *bed = *state;
	char path[PATH_MAX];
	struct error err;

	bed_open(bed);
	bed_put(bed, 0, "key", "value");
	assert_ok(store_flush(bed->store, &err));
	assert_int_equal(bed_count_files(bed, ".table", path), 1);
	put_file(bed->env, path, slice_of("not a table"));
	bed_open(bed);
	bed_fill(bed, 0, 0, 4000);
	assert_in_range(bed_stats(bed, 0).tables, 2, 14);
	assert_fails_with(store_compact(bed->store, 0, &err), path);
	assert_int_equal(bed_count_files(bed, path, NULL), 1);
}

static void test_a_backup_is_restored_only_where_nothing_was_written(void **state)
{
	struct bed *bed = *state;
	struct store *copy;
	struct error err;

	bed_open(bed);
	bed_fill(bed, 1, 0, 100);
	assert_ok(store_backup(bed->store, "/backup", &err));
	assert_fails_with(store_backup(bed->store, "/backup", &err), "not empty");
	assert_fails_with(store_restore(bed->env, "/backup", BED_DIR, &err), "locked");
	assert_fails_with(store_restore(bed->env, "/nowhere", "/new", &err), "no complete backup");

	assert_ok(store_open(bed->env, "/new", &bed->options, &copy, &err));
	assert_ok(store_sync(copy, &err));
	store_close(&copy);
	assert_ok(store_restore(bed->env, "/backup", "/new", &err));
	assert_fails_with(store_restore(bed->env, "/backup", "/new", &err), "already holds a store");
	copy = bed_open_reader(bed, "/new");
	assert_int_equal(count_keys(copy, 1), 100);
	assert_true(store_exists(copy) && store_id(copy) != store_id(bed->store));
	store_close(&copy);
}

static void count_left_out(void *context, const char *family, const struct error *damage)
{
	assert_string_equal(family, "second");
	++*(size_t *)context;
}

static void test_a_backup_leaves_out_only_expendable_damage(void **state)
{
	struct bed *bed = *state;
	char path[PATH_MAX];
	struct error err;
	size_t left_out = 0;

	bed_open(bed);
	bed_put(bed, 1, "key", "damaged");
	assert_ok(store_flush(bed->store, &err));
	require(bed_count_files(bed, ".table", path) == 1);
	put_file(bed->env, path, slice_of("rubbish"));
	bed_put(bed, 0, "key", "sound");
	bed_put(bed, 1, "later", "sound");
	assert_fails_with(store_backup_with(bed->store, "/backup", &(struct backup_options){ 1 }, &err), path);
	assert_ok(store_backup_with(bed->store, "/backup", &(struct backup_options){ 2, count_left_out, &left_out },
				    &err));
	assert_int_equal(left_out, 1);

	struct store *copy = bed_open_reader(bed, "/backup");

	assert_holds(copy, 0, "key", "sound");
	assert_holds(copy, 1, "key", NULL);
	assert_holds(copy, 1, "later", "sound");
	store_close(&copy);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bed_test(test_a_backup_leaves_out_only_expendable_damage),
		bed_test(test_compaction_leaves_no_trace_of_a_deleted_cell),
		bed_test(test_a_trim_frees_room_and_rewrites_little),
		bed_test(test_a_failed_write_does_not_come_back_after_a_trim),
		bed_test(test_expired_tables_are_dropped_unread),
		bed_test(test_a_damaged_table_does_not_stop_newer_ones_from_merging),
		bed_test(test_a_backup_is_restored_only_where_nothing_was_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
