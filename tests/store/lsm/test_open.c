/* Opening a store: readers beside a writer, short-lived writers, and directories that are not as they should be. */
#include <stdio.h>

#include "tests/store/lsm/bed.h"

static void count_call(void *context)
{
	++*(size_t *)context;
}

static void test_a_missing_directory_reads_as_empty(void **state)
{
	struct bed *bed = *state;
	struct error err;
	size_t changes = 0;

	sim_watch(bed->sim, CALLS_THAT_CHANGE, count_call, &changes);
	bed->store = bed_open_reader(bed, BED_DIR);
	assert_false(store_exists(bed->store));
	assert_holds(bed->store, 1, "key", NULL);
	assert_fails_with(store_sync(bed->store, &err), "only for reading");
	store_close(&bed->store);
	assert_int_equal(changes, 0);
}

static void test_short_lived_writers_sync_once_and_pile_nothing_up(void **state)
{
	struct bed *bed = *state;
	size_t syncs = 0;
	char key[32];

	bed->families[0].memstore_bytes = 0;
	for (size_t i = 0; i < 200; i++) {
		bed_open(bed);
		snprintf(key, sizeof(key), "key%zu", i);
		bed_put(bed, 0, key, "value");
		store_close(&bed->store);
		sim_watch(bed->sim, CALL_SYNC | CALL_SYNC_DIR, count_call, &syncs);
	}
	assert_int_equal(syncs, 199);
	sim_watch(bed->sim, 0, NULL, NULL);
	assert_int_equal(bed_count_files(bed, "/", NULL), 3);
	bed_open(bed);
	assert_int_equal(count_keys(bed->store, 0), 200);
}

struct intrusion {
	struct bed *bed;
	size_t calls_left;
	bool happened;
};

static void replace_every_file(void *context)
{
	struct intrusion *intrusion = context;
	struct error err;

	if (intrusion->happened || intrusion->calls_left--)
		return;
	intrusion->happened = true;
	bed_put(intrusion->bed, 0, "later", "value");
	assert_ok(store_compact(intrusion->bed->store, 0, &err));
}

static void test_a_reader_survives_a_compaction_at_any_step(void **state)
{
	struct bed *bed = *state;
	struct intrusion intrusion = { .happened = true };
	char value[32];

	bed_open(bed);
	bed_fill(bed, 0, 0, 100);
	bed_put(bed, 0, "later", "value");
	for (size_t step = 0; intrusion.happened; step++) {
		snprintf(value, sizeof(value), "%zu", step);
		bed_put(bed, 0, "acknowledged", value);
		intrusion = (struct intrusion){ bed, step };
		sim_watch(bed->sim, CALLS_ON_FILES, replace_every_file, &intrusion);

		struct store *reader = bed_open_reader(bed, BED_DIR);

		assert_holds(reader, 0, "acknowledged", value);
		assert_int_equal(count_keys(reader, 0), 102);
		sim_watch(bed->sim, 0, NULL, NULL);
		store_close(&reader);
	}
}

static void test_a_missing_manifest_or_wal_is_an_error_and_nothing_is_deleted(void **state)
{
	static const char *const lost[] = { "manifest", ".wal" };
	struct bed *bed = *state;
	char path[PATH_MAX];
	struct error err;

	bed_open(bed);
	bed_fill(bed, 0, 0, 100);
	store_close(&bed->store);

	size_t files = bed_count_files(bed, "/", NULL);

	for (size_t i = 0; i < COUNT_OF(lost); i++) {
		require(bed_count_files(bed, lost[i], path));
		if (i == 0)
			slice_copy(slice_of(BED_DIR "/manifest"), path, sizeof(path));
		assert_ok(env_rename(bed->env, path, BED_DIR "/aside", &err));
		for (bed->options.mode = STORE_READ; bed->options.mode <= STORE_WRITE; bed->options.mode++)
			assert_fails_with(store_open(bed->env, BED_DIR, &bed->options, &bed->store, &err), path);
		assert_int_equal(bed_count_files(bed, "/", NULL), files);
		assert_ok(env_rename(bed->env, BED_DIR "/aside", path, &err));
	}
}

static void test_a_writer_clears_orphans_and_leaves_the_files_of_others(void **state)
{
	static const char *const orphans[] = { BED_DIR "/000900.table", BED_DIR "/000901.wal",
					       BED_DIR "/manifest.new" };
	static const char *const others[] = { BED_DIR "/daemon.lock", BED_DIR "/000900.table.bak" };
	struct bed *bed = *state;
	struct store *second = NULL;
	struct error err;

	bed_open(bed);
	assert_fails_with(store_open(bed->env, BED_DIR, &bed->options, &second, &err), "locked");
	assert_int_equal(err.code, EWOULDBLOCK);
	for (size_t i = 0; i < COUNT_OF(orphans); i++)
		put_file(bed->env, orphans[i], slice_of("x"));
	for (size_t i = 0; i < COUNT_OF(others); i++)
		put_file(bed->env, others[i], slice_of("x"));
	bed_open(bed);
	assert_int_equal(bed_count_files(bed, "/", NULL), 2 + COUNT_OF(others));
	for (size_t i = 0; i < COUNT_OF(others); i++)
		assert_int_equal(bed_count_files(bed, others[i], NULL), 1);
}

static void test_families_go_by_name(void **state)
{
	struct bed *bed = *state;
	struct batch batch = { 0 };
	struct error err;

	bed_open(bed);
	bed_put(bed, 0, "key", "of first");
	bed_put(bed, 1, "key", "of second");
	bed->families[0].name = "third";
	bed_open(bed);
	assert_holds(bed->store, 0, "key", NULL);
	bed_put(bed, 0, "key", "of third");
	assert_ok(store_compact(bed->store, 0, &err));
	bed_put(bed, 0, "unflushed", "of third");
	batch_put(&batch, 2, slice_of("key"), slice_of("value"));
	assert_fails_with(store_write(bed->store, &batch, true, &err), "no family 2");
	batch_free(&batch);

	bed->families[1].name = "first";
	bed_open(bed);
	assert_holds(bed->store, 0, "key", "of third");
	assert_holds(bed->store, 0, "unflushed", "of third");
	assert_holds(bed->store, 1, "key", "of first");
	store_close(&bed->store);
	bed->families[0].name = "first";
	assert_fails_with(store_open(bed->env, BED_DIR, &bed->options, &bed->store, &err), "given twice");
}

/* These files were written by the first release, and must never be made anew. */
static void test_the_first_format_stays_readable(void **state)
{
	struct bed *bed = *state;

	bed->env = env_system();
	bed->store = bed_open_reader(bed, "tests/store/lsm/version-1");
	assert_holds(bed->store, 0, "flushed", "in a table");
	assert_holds(bed->store, 0, "deleted", NULL);
	assert_holds(bed->store, 1, "logged", "in the WAL");
	assert_int_equal(count_keys(bed->store, 0), 21);
}

/* These files were written by the first program with that manifest, and must never be made anew. */
static void test_the_second_format_stays_readable(void **state)
{
	struct bed *bed = *state;
	struct bulk_family *feeds;
	struct store_clock clock;
	struct error err;
	size_t count;

	bed->env = env_system();
	bed->store = bed_open_reader(bed, "tests/store/lsm/version-2");
	assert_holds(bed->store, 0, "flushed", "in a table");
	assert_holds(bed->store, 0, "hidden in a table", NULL);
	assert_holds(bed->store, 0, "hidden in the WAL", NULL);
	assert_holds(bed->store, 0, "hidden no more", "after the deletion");
	assert_ok(store_list_bulk(bed->store, &feeds, &count, &err));
	assert_true(count == 1 && feeds[0].previous_count == 2 && feeds[0].lost_keys == 5);
	bulk_families_free(&feeds, count);
	store_get_clock(bed->store, &clock);
	assert_true(clock.last_use > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bed_test(test_a_missing_directory_reads_as_empty),
		bed_test(test_short_lived_writers_sync_once_and_pile_nothing_up),
		bed_test(test_a_reader_survives_a_compaction_at_any_step),
		bed_test(test_a_missing_manifest_or_wal_is_an_error_and_nothing_is_deleted),
		bed_test(test_a_writer_clears_orphans_and_leaves_the_files_of_others),
		bed_test(test_families_go_by_name),
		bed_test(test_the_first_format_stays_readable),
		bed_test(test_the_second_format_stays_readable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
