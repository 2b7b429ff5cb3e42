/* The store's own threads, and writers that wait together. */
#include "base/thread.h"
#include "base/units.h"
#include "store/lsm/core/state.h"
#include "tests/store/lsm/bed.h"

#define WRITERS 6

/* The limit only turns a hang into a failure. */
#define await(condition) \
	for (unsigned waited = 0; !(condition); waited++) { \
		require(waited < 12000); \
		thread_sleep(10 * MILLISECOND); \
	}

static void test_expired_cells_leave_the_disk_with_no_write(void **state)
{
	struct bed *bed = *state;

	bed->families[0].time_to_live = DAY;
	bed->options.background = true;
	bed_open(bed);
	bed_put(bed, 1, "key", "of a family that keeps all");
	bed_fill(bed, 0, 0, 100);
	bed_put(bed, 0, "key", "still in the WAL");
	sim_move_clock(bed->sim, 2 * DAY);
	await(!bed_files_hold(bed, "number") && !bed_files_hold(bed, "still in the WAL"));
	assert_holds(bed->store, 1, "key", "of a family that keeps all");
}

static void test_a_long_compaction_slows_only_its_own_family(void **state)
{
	struct bed *bed = *state;

	bed->options.background = true;
	bed_open(bed);

	struct family_state *busy = &bed->store->families[0];

	pthread_mutex_lock(&busy->compacting);
	bed_fill(bed, 0, 0, 2000);
	bed_put(bed, 1, "key", "value");
	assert_true(bed_stats(bed, 0).flushes > 32 && bed_stats(bed, 0).pending_compaction_bytes);
	assert_true(busy->behind && !bed->store->families[1].behind);
	pthread_mutex_unlock(&busy->compacting);
	await(!busy->behind && !bed_stats(bed, 0).pending_compaction_bytes);
	assert_int_equal(count_keys(bed->store, 0), 2000);
}

struct writer {
	struct store *store;
	pthread_t thread;
	struct batch batch;
	int result;
	struct error err;
};

static void *write_synced(void *argument)
{
	struct writer *writer = argument;

	writer->result = store_write(writer->store, &writer->batch, true, &writer->err);
	return NULL;
}

/* Whether a leader has taken its group and, behind it, the queue has grown past `end`. */
static bool has_queued(struct store *store, struct group_member ***end)
{
	pthread_mutex_lock(&store->writers.mutex);

	bool queued = store->writers.has_leader && store->writers.end != *end;

	if (queued)
		*end = store->writers.end;
	pthread_mutex_unlock(&store->writers.mutex);
	return queued;
}

/* The first sync is the leader's and the second everyone else's, so failing the second must fail them all. */
static void test_writers_that_wait_share_a_sync_and_its_failure(void **state)
{
	struct bed *bed = *state;
	struct writer writers[WRITERS] = { 0 };
	struct group_member **end = NULL;
	struct error err;

	bed_open(bed);
	bed_put(bed, 1, "key", "makes the WAL");
	pthread_mutex_lock(&bed->store->writing);
	for (size_t i = 0; i < WRITERS; i++) {
		writers[i].store = bed->store;
		batch_put(&writers[i].batch, 0, slice_make(&"abcdefgh"[i], 1), slice_of("value"));
		assert_ok(thread_start(&writers[i].thread, "writer", write_synced, &writers[i], &err));
		await(has_queued(bed->store, &end));
	}
	sim_set_fault(bed->sim, (struct fault){ CALL_SYNC, ENOSPC, 1 });
	pthread_mutex_unlock(&bed->store->writing);
	for (size_t i = 0; i < WRITERS; i++) {
		pthread_join(writers[i].thread, NULL);
		assert_int_equal(writers[i].result, i ? -1 : 0);
		assert_true(!i || writers[i].err.code == ENOSPC);
		batch_free(&writers[i].batch);
	}
	bed_put(bed, 0, "resumed", "value");
	bed_open(bed);
	assert_int_equal(count_keys(bed->store, 0), 2);
}

static void test_deleted_prefixes_are_purged_beside_writes(void **state)
{
	struct bed *bed = *state;
	struct error err;

	bed->options.background = bed->options.keep_reserve = bed->options.watch_clock = true;
	bed_open(bed);
	for (size_t turn = 0; turn < 30; turn++) {
		bed_put(bed, 0, "doomed key", "doomed value");
		assert_holds(bed->store, 0, "doomed key", "doomed value");
		bed_fill(bed, 0, turn * 20, 20);
		assert_ok(store_delete_prefix(bed->store, 0, slice_of("doomed"), &err));
		assert_int_equal(count_keys(bed->store, 0), (turn + 1) * 20);
	}
	for (int tries = 0; tries < 3000 && bed_files_hold(bed, "doomed"); tries++)
		thread_sleep(10 * MILLISECOND);
	assert_false(bed_files_hold(bed, "doomed"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bed_test(test_deleted_prefixes_are_purged_beside_writes),
		bed_test(test_expired_cells_leave_the_disk_with_no_write),
		bed_test(test_a_long_compaction_slows_only_its_own_family),
		bed_test(test_writers_that_wait_share_a_sync_and_its_failure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
