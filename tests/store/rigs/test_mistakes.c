/*
 * Mistakes that stores of this kind have made, one test each. Two more belong to the filter, and are tested in
 * tests/store/bloom/: 32-bit arithmetic past 2^32 bits (15), and too few or correlated hash bits (16).
 */
#include "base/thread.h"
#include "tests/store/rigs/crash.h"
#include "tests/store/rigs/files.h"

static struct rig *open_new(uint64_t seed)
{
	struct rig *rig = rig_create(seed);

	rig_open(rig, STORE_WRITE);
	return rig;
}

static bool put(struct rig *rig, uint8_t family, uint8_t key)
{
	return rig_write(rig, &(struct model_change){ family, key }, 1, true);
}

static void write_unsynced(struct rig *rig, unsigned count)
{
	while (count--)
		rig_write_any(rig, false);
}

static struct family_stats stats_of(struct rig *rig, unsigned family)
{
	struct family_stats stats;

	store_get_stats(rig->store, family, &stats);
	return stats;
}

static void test_01_a_new_or_renamed_file_has_its_folder_synced(void **state)
{
	struct rig *rig = open_new(1);

	put(rig, PLAIN, 0);
	crash_check(rig);
	rig_flush(rig);
	put(rig, PLAIN, 1);
	crash_check(rig);
	rig_change_feed(rig, 0, FEED_LOAD);
	crash_check(rig);
	rig_destroy(&rig);

	/* An earlier process made the folder above the store's, and died before it synced that. */
	rig = rig_create(1);
	assert_int_equal(sim_env(rig->sim)->calls->make_dir(sim_env(rig->sim), "/var"), 0);
	rig_open(rig, STORE_WRITE);
	put(rig, PLAIN, 0);
	crash_check(rig);
	rig_destroy(&rig);
}

static void test_02_a_failed_sync_is_not_retried_and_believed(void **state)
{
	for (uint64_t seed = 0; seed < 6; seed++) {
		struct rig *rig = open_new(seed);

		put(rig, PLAIN, 0);
		write_unsynced(rig, 4);
		rig->excuse = ".wal";
		sim_set_fault(rig->sim, (struct fault){ CALL_SYNC, EIO });
		put(rig, PLAIN, 1);
		assert_int_equal(sim_failed_calls(rig->sim), 1);
		rig->excuse = NULL;
		/* The next process reads the lost pages from the cache, as though they were safe. */
		if (seed % 2)
			rig_open(rig, STORE_WRITE);
		put(rig, PLAIN, 2);
		crash_check(rig);
		rig_destroy(&rig);
	}
}

static void test_03_a_torn_tail_and_damage_are_told_apart(void **state)
{
	struct rig *rig = open_new(1);
	char wal[PATH_MAX];

	for (uint8_t key = 0; key < 4; key++)
		put(rig, QUIET, key);
	for (uint8_t key = 0; key < 30; key++)
		rig_write(rig, &(struct model_change){ QUIET, key }, 1, false);
	for (unsigned i = 0; i < 10; i++)
		crash_check(rig);

	struct rig *damaged = crash_clone(rig, CUT_DROP);

	require(files_count(damaged, ".wal", wal) == 1);
	files_flip(damaged, wal, 80, 1);
	damaged->excuse = wal;
	assert_false(rig_open(damaged, STORE_WRITE));
	assert_int_equal(damaged->err.code, EBADMSG);
	rig_destroy(&damaged);
	rig_destroy(&rig);
}

static void test_04_nothing_is_appended_after_a_torn_tail(void **state)
{
	struct rig *rig = open_new(1);

	put(rig, PLAIN, 0);
	write_unsynced(rig, 10);
	for (unsigned i = 0; i < 12; i++) {
		struct rig *torn = crash_clone(rig, CUT_SCATTER);

		rig_open(torn, STORE_WRITE);
		put(torn, PLAIN, 1);
		crash_check(torn);
		rig_destroy(&torn);
	}
	rig_destroy(&rig);
}

static void test_05_a_wal_is_synced_before_it_is_rotated(void **state)
{
	struct rig *rig = open_new(1);
	struct crash_watch watch;

	put(rig, PLAIN, 0);
	write_unsynced(rig, 5);
	/* With no table to fall back on, the old WAL is all that holds those five. */
	rig->excuse = ".table";
	sim_set_fault(rig->sim, (struct fault){ CALL_CREATE, ENOSPC, 3 });
	crash_watch_begin(&watch, rig, CALLS_THAT_CHANGE);
	assert_false(rig_flush(rig));
	rig->excuse = NULL;
	put(rig, PLAIN, 1);
	crash_watch_end(&watch);
	rig_destroy(&rig);
}

static void test_06_files_outlive_a_manifest_write_of_unknown_outcome(void **state)
{
	struct rig *start = files_make_full_store(1);

	for (uint64_t after = 0, struck = 1; struck; after++) {
		struct rig *rig = rig_clone(start);

		rig_open(rig, STORE_WRITE);
		rig->excuse = "";
		sim_set_fault(rig->sim, (struct fault){ CALL_SYNC_DIR | CALL_RENAME, EIO, after, true });
		if (rig_compact(rig, PLAIN))
			rig_change_feed(rig, 0, FEED_DROP);
		struck = sim_failed_calls(rig->sim);
		assert_true(struck || after);
		crash_check(rig);
		rig_destroy(&rig);
	}
	rig_destroy(&start);
}

static void test_07_a_quiet_family_neither_loses_its_wal_nor_pins_it(void **state)
{
	struct rig *rig = open_new(1);
	char wal[PATH_MAX];

	put(rig, QUIET, 0);
	require(files_count(rig, ".wal", wal) == 1);
	for (unsigned i = 0; i < 300; i++)
		put(rig, PLAIN, (uint8_t)(i % MODEL_KEYS));
	assert_int_equal(files_count(rig, wal, NULL), 0);
	assert_in_range(files_count(rig, ".wal", NULL), 1, 2);
	crash_check(rig);
	rig_destroy(&rig);
}

/* A table so much larger than those that follow that they are compacted without it. */
static void write_large_table(struct rig *rig, uint8_t family)
{
	char value[200] = { 0 }, key[8];
	struct batch batch = { 0 };

	for (uint64_t i = 0; i < 2000; i++) {
		save_be64(key, i);
		batch_put(&batch, family, slice_make(key, sizeof(key)), slice_make(value, sizeof(value)));
	}
	rig_ok(rig, store_write(rig->store, &batch, true, &rig->err));
	batch_free(&batch);
	rig_compact(rig, family);
}

static void require_gone_through_compactions(struct rig *rig, uint8_t family, uint8_t key)
{
	uint64_t before = stats_of(rig, family).compactions;
	struct model_text text = model_key(key);
	struct buf value = { 0 };

	for (unsigned i = 0; i < 12; i++) {
		put(rig, family, key + 1);
		rig_flush(rig);
		assert_int_equal(store_get(rig->store, family, TEXT_SLICE(text), &value, &rig->err), 0);
	}
	assert_true(stats_of(rig, family).compactions > before && stats_of(rig, family).tables > 1);
	rig_compact(rig, family);
	assert_int_equal(store_get(rig->store, family, TEXT_SLICE(text), &value, &rig->err), 0);
	buf_free(&value);
}

static void test_08_a_tombstone_stays_while_an_older_table_holds_the_key(void **state)
{
	struct rig *rig = open_new(1);

	put(rig, PLAIN, 0);
	write_large_table(rig, PLAIN);
	rig_write(rig, &(struct model_change){ PLAIN, 0, true }, 1, true);
	require_gone_through_compactions(rig, PLAIN, 0);
	rig_destroy(&rig);
}

/* Only a clock that stepped back can make the newer version expire first. */
static void test_09_an_expired_cell_uncovers_no_older_version(void **state)
{
	struct rig *rig = open_new(1);

	put(rig, EXPIRING, 0);
	write_large_table(rig, EXPIRING);
	sim_move_clock(rig->sim, -(int64_t)HOUR);
	put(rig, EXPIRING, 0);
	sim_move_clock(rig->sim, HOUR);
	require_gone_through_compactions(rig, EXPIRING, 0);
	rig_destroy(&rig);
}

static void test_10_a_bulk_load_outranks_what_came_before(void **state)
{
	static const enum feed_step steps[] = { FEED_LOAD,  FEED_APPEND, FEED_APPEND,   FEED_ROLLBACK, FEED_APPEND,
						FEED_MERGE, FEED_LOAD,   FEED_ROLLBACK, FEED_APPEND };
	struct rig *rig = open_new(1);

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		sim_move_clock(rig->sim, -(int64_t)HOUR);
		rig_change_feed(rig, 0, steps[i]);
		rig_check_feeds(rig);
		rig_check_reopened(rig, STORE_WRITE);
	}
	rig_destroy(&rig);
}

static void test_11_no_file_is_closed_under_a_reader(void **state)
{
	struct rig *rig = files_make_full_store(1);
	struct bulk_family *feeds;
	struct snapshot *snapshot;
	struct error err;
	size_t count;

	rig_open(rig, STORE_WRITE);
	assert_ok(snapshot_take(rig->store, &snapshot, &err));
	assert_ok(store_list_bulk(rig->store, &feeds, &count, &err));
	for (unsigned feed = 0; feed < MODEL_FEEDS; feed++)
		rig_change_feed(rig, feed, FEED_DROP);
	rig_compact(rig, VERSIONED);
	rig_check_family(rig, snapshot, VERSIONED);
	assert_ok(run_verify(bulk_run(feeds->current, 0), &err));
	snapshot_release(&snapshot);
	bulk_families_free(&feeds, count);
	assert_int_equal(files_count(rig, ".run", NULL), 0);
	rig_destroy(&rig);
}

/* On the real disk, where a mapping would raise SIGBUS. */
static void test_12_a_file_truncated_under_a_reader_is_an_error(void **state)
{
	struct rig *rig = files_make_full_store(1);
	struct store_options options = rig_options(STORE_READ);
	struct buf paths = { 0 }, content = { 0 };
	struct error err;
	char real[PATH_MAX], parent[PATH_MAX];
	struct file *file;

	sim_list_files(rig->sim, RIG_DIR, &paths);
	for (const char *path = NULL; files_next(&paths, &path);) {
		assert_ok(path_format(real, &err, "%s%s", (char *)*state, path + strlen(RIG_DIR)));
		path_parent(real, parent);
		buf_clear(&content);
		assert_ok(env_read_file(sim_env(rig->sim), path, &content, &err));
		assert_ok(env_make_dir(env_system(), parent, &err));
		assert_ok(file_open(env_system(), real, OPEN_CREATE, &file, &err));
		assert_ok(file_write(file, content.data, content.len, 0, &err));
		file_close(&file);
	}
	assert_ok(store_open(env_system(), *state, &options, &rig->store, &err));
	for (const char *path = NULL; files_next(&paths, &path);) {
		assert_ok(path_format(real, &err, "%s%s", (char *)*state, path + strlen(RIG_DIR)));
		files_truncate(env_system(), real, 0);
	}
	rig->excuse = *state;
	/* The real clock has expired one family's cells, and the model's must too. */
	sim_move_clock(rig->sim, DAY);
	rig_check_all(rig);
	assert_true(rig->errors > 0);
	buf_free(&paths);
	buf_free(&content);
	rig_destroy(&rig);
}

static void fill_the_disk_under_the_background_thread(uint64_t after)
{
	struct rig *rig = rig_create(1);
	struct store_options options = rig_options(STORE_WRITE);

	options.background = true;
	rig_ok(rig, store_open(sim_env(rig->sim), RIG_DIR, &options, &rig->store, &rig->err));
	rig->excuse = "";
	sim_set_fault(rig->sim, (struct fault){ CALL_CREATE, ENOSPC, after, true });
	while (!sim_failed_calls(rig->sim))
		if (put(rig, PLAIN, 0))
			rig_flush(rig);
	/* A slow machine can only make this pass. */
	thread_sleep(30 * MILLISECOND);
	assert_in_range(sim_failed_calls(rig->sim), 1, 20);
	rig_destroy(&rig);
}

static bool compacts_with_so_many_writes(uint64_t writes)
{
	struct rig *rig = files_make_full_store(1);

	rig_open(rig, STORE_WRITE);
	rig_flush(rig);

	uint64_t files = files_fingerprint(rig, "");

	rig->excuse = "No space";
	sim_set_fault(rig->sim, (struct fault){ CALL_WRITE, ENOSPC, writes, true });

	bool done = rig_compact(rig, VERSIONED);

	assert_true(done || files_fingerprint(rig, "") == files);
	rig_destroy(&rig);
	return done;
}

static void test_13_a_compaction_on_a_full_disk_cleans_up_and_waits(void **state)
{
	uint64_t writes = 0;

	while (!compacts_with_so_many_writes(writes))
		writes++;
	assert_true(writes > 1);
	for (uint64_t after = 12; after < 26; after++)
		fill_the_disk_under_the_background_thread(after);
}

/* An fcntl lock would go with the other descriptors, and would not keep out its own process. */
static void test_14_the_lock_outlives_other_descriptors(void **state)
{
	struct store_options writing = rig_options(STORE_WRITE), reading = rig_options(STORE_READ);
	struct store *writer, *other = NULL;
	struct error err;

	assert_ok(store_open(env_system(), *state, &writing, &writer, &err));
	assert_ok(store_open(env_system(), *state, &reading, &other, &err));
	store_close(&other);
	assert_ok(env_sync_dir(env_system(), *state, &err));
	assert_fails_with(store_open(env_system(), *state, &writing, &other, &err), *state);
	assert_int_equal(err.code, EWOULDBLOCK);
	store_close(&writer);
	assert_ok(store_open(env_system(), *state, &writing, &other, &err));
	store_close(&other);
}

static void test_17_order_does_not_come_from_the_wall_clock(void **state)
{
	struct rig *rig = open_new(1);

	for (unsigned i = 0; i < 24; i++) {
		sim_move_clock(rig->sim, -(int64_t)HOUR);
		rig_write(rig, (struct model_change[]){ { PLAIN, 0, i % 5 == 3 }, { VERSIONED, 0, i == 9 } }, 2, true);
		if (i % 3 == 2)
			rig_flush(rig);
		if (i % 4 == 1)
			rig_open(rig, STORE_WRITE);
		rig_check_all(rig);
	}
	rig_destroy(&rig);
}

static void read_everything(void *rig)
{
	rig_check_all(rig);
}

/* It would also hang if a reader needed a lock that the writer holds across I/O. */
static void test_18_a_key_is_in_the_filter_before_it_is_in_the_store(void **state)
{
	struct rig *rig = files_make_full_store(1);

	rig_open(rig, STORE_WRITE);
	write_unsynced(rig, 3);
	sim_watch(rig->sim, CALLS_THAT_CHANGE, read_everything, rig);
	rig_flush(rig);
	rig_compact(rig, PLAIN);
	rig_change_feed(rig, 0, FEED_APPEND);
	rig_change_feed(rig, 1, FEED_LOAD);
	sim_watch(rig->sim, 0, NULL, NULL);
	rig_check_all(rig);
	rig_destroy(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_01_a_new_or_renamed_file_has_its_folder_synced),
		cmocka_unit_test(test_02_a_failed_sync_is_not_retried_and_believed),
		cmocka_unit_test(test_03_a_torn_tail_and_damage_are_told_apart),
		cmocka_unit_test(test_04_nothing_is_appended_after_a_torn_tail),
		cmocka_unit_test(test_05_a_wal_is_synced_before_it_is_rotated),
		cmocka_unit_test(test_06_files_outlive_a_manifest_write_of_unknown_outcome),
		cmocka_unit_test(test_07_a_quiet_family_neither_loses_its_wal_nor_pins_it),
		cmocka_unit_test(test_08_a_tombstone_stays_while_an_older_table_holds_the_key),
		cmocka_unit_test(test_09_an_expired_cell_uncovers_no_older_version),
		cmocka_unit_test(test_10_a_bulk_load_outranks_what_came_before),
		cmocka_unit_test(test_11_no_file_is_closed_under_a_reader),
		scratch_test(test_12_a_file_truncated_under_a_reader_is_an_error),
		cmocka_unit_test(test_13_a_compaction_on_a_full_disk_cleans_up_and_waits),
		scratch_test(test_14_the_lock_outlives_other_descriptors),
		cmocka_unit_test(test_17_order_does_not_come_from_the_wall_clock),
		cmocka_unit_test(test_18_a_key_is_in_the_filter_before_it_is_in_the_store),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
