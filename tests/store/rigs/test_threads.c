/* The threads rig: readers, writers, flushes, compactions and swaps of a feed, all at once. */
#include <inttypes.h>
#include <stdio.h>

#include "base/thread.h"
#include "store/bulk/build/builder.h"
#include "store/staging.h"
#include "tests/store/rigs/rig.h"

enum { WRITERS = 3, SLOTS = 16, WRITES = 400, FEED_KEYS = 64 };

/*
 * Writer W's Nth batch sets key (W, N % SLOTS) to N in two families. The counts are relaxed, so that they hide no race
 * from ThreadSanitizer; the store's own locks order what they describe.
 */
struct crowd {
	uint64_t seed;
	struct sim *sim; /* NULL on the real disk */
	struct env *env;
	const char *dir;
	struct store *store;
	_Atomic uint64_t written[WRITERS], synced[WRITERS], checks;
	atomic_uint next_writer, writing;
};

#define MUST(crowd, holds, why) \
	do { \
		if (!(holds)) { \
			fprintf(stderr, "RIG_SEED=%" PRIu64 ", line %d: %s\n", (crowd)->seed, __LINE__, why); \
			abort(); \
		} \
	} while (0)
#define MUST_DO(crowd, call) MUST(crowd, (call) >= 0, err.text)

static bool goes_on(struct crowd *crowd)
{
	thread_sleep(200);
	return atomic_load_explicit(&crowd->writing, memory_order_relaxed) > 0;
}

static void write_one(struct crowd *crowd, unsigned writer, uint64_t number, bool sync)
{
	char key[] = { 'k', (char)writer, (char)(number % SLOTS) }, value[100] = { 0 };
	struct batch batch = { 0 };
	struct error err;

	save_le64(value, number);
	batch_put(&batch, PLAIN, slice_make(key, sizeof(key)), slice_make(value, sizeof(value)));
	batch_put(&batch, VERSIONED, slice_make(key, sizeof(key)), slice_make(value, sizeof(value)));
	MUST_DO(crowd, store_write(crowd->store, &batch, sync, &err));
	batch_free(&batch);
	atomic_store_explicit(&crowd->written[writer], number, memory_order_relaxed);
	if (sync)
		atomic_store_explicit(&crowd->synced[writer], number, memory_order_relaxed);
}

static void *run_writer(void *argument)
{
	struct crowd *crowd = argument;
	unsigned writer = crowd->next_writer++;
	uint64_t random = crowd->seed * WRITERS + writer;

	for (uint64_t number = SLOTS; number < WRITES; number++)
		write_one(crowd, writer, number, random_below(&random, crowd->sim ? 2 : 8) == 0);
	crowd->writing--;
	return NULL;
}

static void read_counts(_Atomic uint64_t *counts, uint64_t counts_r[WRITERS])
{
	for (unsigned writer = 0; writer < WRITERS; writer++)
		counts_r[writer] = atomic_load_explicit(&counts[writer], memory_order_relaxed);
}

/* Each writer's keys must hold its last SLOTS numbers, up to `floors` at least, and alike in both families. */
static void check_cells(struct crowd *crowd, struct store *store, const uint64_t floors[WRITERS])
{
	struct snapshot *snapshot;
	struct scan *scan;
	struct cell cell;
	struct buf value = { 0 };
	struct error err = { .text = "a key is missed" };

	MUST_DO(crowd, snapshot_take(store, &snapshot, &err));
	MUST_DO(crowd, scan_open(snapshot, VERSIONED, &(struct scan_range){ 0 }, &scan, &err));
	for (unsigned writer = 0; writer < WRITERS; writer++) {
		uint64_t least = UINT64_MAX, most = 0;

		for (unsigned slot = 0; slot < SLOTS; slot++) {
			MUST(crowd, scan_next(scan, &cell, &err) == 1, err.text);
			MUST(crowd, snapshot_get(snapshot, PLAIN, cell.key, &value, &err) == 1, err.text);
			MUST(crowd, slice_equal(cell.value, buf_slice(&value)), "half a batch shows");

			uint64_t number = load_le64(cell.value.data);

			least = number < least ? number : least;
			most = number > most ? number : most;
		}
		MUST(crowd, most >= floors[writer] && most - least == SLOTS - 1, "a write is lost");
	}
	scan_close(&scan);
	snapshot_release(&snapshot);
	buf_free(&value);
	counter_add(&crowd->checks, 1);
}

static void check_feed(struct crowd *crowd, struct store *store, bool warm)
{
	struct bulk_family *families;
	size_t count;
	struct error err;

	MUST_DO(crowd, store_list_bulk(store, &families, &count, &err));
	MUST(crowd, count == 1, "the feed is gone");
	if (warm)
		MUST_DO(crowd, bulk_warm(families->current, NULL, &err));
	for (unsigned i = 0; i < FEED_KEYS; i++) {
		struct key128 key = model_feed_key(i);
		enum key_state state;

		MUST_DO(crowd, bulk_get(families->current, &key, 1, &state, &err));
		MUST(crowd, state == KEY_LISTED, "a key of the feed is missed");
	}
	bulk_families_free(&families, count);
}

static void *run_reader(void *argument)
{
	struct crowd *crowd = argument;
	uint64_t floors[WRITERS];

	for (unsigned turn = 0; goes_on(crowd); turn++) {
		read_counts(crowd->written, floors);
		check_cells(crowd, crowd->store, floors);
		check_feed(crowd, crowd->store, turn % 4 == 0);
	}
	return NULL;
}

/* On the real disk it opens snapshots, as a command does. On the simulated one it cuts a clone's power first. */
static void *run_outsider(void *argument)
{
	struct crowd *crowd = argument;
	struct store_options options = rig_options(STORE_READ);
	uint64_t floors[WRITERS];
	struct store *store;
	struct error err;

	for (unsigned turn = 0; goes_on(crowd); turn++) {
		read_counts(crowd->synced, floors);

		struct sim *clone = crowd->sim ? sim_clone(crowd->sim) : NULL;

		if (clone)
			sim_cut_power(clone, turn % CUT_KINDS);
		MUST_DO(crowd, store_open(clone ? sim_env(clone) : crowd->env, crowd->dir, &options, &store, &err));
		check_cells(crowd, store, floors);
		check_feed(crowd, store, false);
		store_close(&store);
		if (clone)
			sim_destroy(&clone);
	}
	return NULL;
}

static void print_damage(void *context, const struct error *damage)
{
	fprintf(stderr, "%s\n", damage->text);
}

static void *run_keeper(void *argument)
{
	struct crowd *crowd = argument;
	struct store_options options = rig_options(STORE_WRITE);
	struct family_stats stats;
	struct error err = { .text = "verify reports damage" };

	for (unsigned turn = 0; goes_on(crowd); turn++) {
		MUST_DO(crowd, store_warm(crowd->store, NULL, &err));
		store_get_stats(crowd->store, PLAIN, &stats);
		store_tune(crowd->store, &options);
		if (turn % 4 == 1)
			MUST_DO(crowd, store_flush(crowd->store, &err));
		if (turn % 8 == 2)
			MUST_DO(crowd, store_compact(crowd->store, turn / 8 % 2 ? PLAIN : VERSIONED, &err));
		if (turn % 8 == 4)
			MUST(crowd, store_verify(crowd->store, print_damage, NULL, &err) == 0, err.text);
	}
	return NULL;
}

/* Every version lists the same keys. */
static void swap_feed(struct crowd *crowd, unsigned turn)
{
	struct builder_options options = { 32 * MIB, 2, 0.01 };
	struct bulk_family *families;
	struct staging *staging;
	struct builder *builder;
	struct builder_result built;
	struct error err;
	size_t count;

	MUST_DO(crowd, staging_create(crowd->env, crowd->dir, &staging, &err));
	MUST_DO(crowd, builder_create(crowd->env, staging_run_path(staging), &options, &builder, &err));
	for (unsigned i = 0; i < FEED_KEYS; i++) {
		struct key128 key = model_feed_key(i);

		MUST_DO(crowd, builder_add(builder, i % 2, &key, NULL, 1, KEY_LISTED, &err));
	}
	MUST_DO(crowd, builder_finish(builder, &built, &err));
	builder_destroy(&builder);
	MUST_DO(crowd, store_list_bulk(crowd->store, &families, &count, &err));

	struct bulk_change change = { "feed",
				      turn % 3 == 2 ? BULK_RETURN : BULK_PUBLISH,
				      count ? families->generation : 0,
				      staging_id(staging),
				      turn % 3 == 1,
				      .place = 1 };

	bulk_families_free(&families, count);
	MUST_DO(crowd, store_change_bulk(crowd->store, &change, &err));
	staging_destroy(&staging);
}

static void *run_loader(void *argument)
{
	for (unsigned turn = 1; goes_on(argument); turn++)
		swap_feed(argument, turn);
	return NULL;
}

static uint64_t run_crowd(struct crowd *crowd)
{
	void *(*const roles[])(void *) = { run_reader, run_reader, run_outsider, run_keeper,
					   run_loader, run_writer, run_writer,   run_writer };
	struct store_options options = rig_options(STORE_WRITE);
	pthread_t threads[COUNT_OF(roles)];
	uint64_t floors[WRITERS];
	struct error err;

	options.background = crowd->seed % 4 != 0;
	assert_ok(store_open(crowd->env, crowd->dir, &options, &crowd->store, &err));
	swap_feed(crowd, 0);
	for (unsigned i = 0; i < WRITERS * SLOTS; i++)
		write_one(crowd, i / SLOTS, i % SLOTS, i % SLOTS == SLOTS - 1);
	crowd->writing = WRITERS;
	for (size_t i = 0; i < COUNT_OF(roles); i++)
		assert_ok(thread_start(&threads[i], "crowd", roles[i], crowd, &err));
	for (size_t i = 0; i < COUNT_OF(roles); i++)
		pthread_join(threads[i], NULL);
	store_close(&crowd->store);

	assert_ok(store_open(crowd->env, crowd->dir, &options, &crowd->store, &err));
	read_counts(crowd->written, floors);
	check_cells(crowd, crowd->store, floors);
	store_close(&crowd->store);
	return crowd->checks;
}

/* The simulated machine's own lock would hide races, so they are sought on the real disk. */
static uint64_t crowd_a_real_disk(uint64_t seed)
{
	void *dir;

	require(scratch_setup(&dir) == 0);

	uint64_t checks = run_crowd(&(struct crowd){ seed, NULL, env_system(), dir });

	require(scratch_teardown(&dir) == 0);
	return checks;
}

static uint64_t crowd_a_failing_disk(uint64_t seed)
{
	struct sim *sim = sim_create(seed);
	uint64_t checks = run_crowd(&(struct crowd){ seed, sim, sim_env(sim), RIG_DIR });

	sim_destroy(&sim);
	return checks;
}

static void test_no_race_and_no_miss(void **state)
{
	rig_repeat(crowd_a_real_disk, 1, "checks among threads");
}

static void test_writers_that_share_a_sync_lose_nothing(void **state)
{
	rig_repeat(crowd_a_failing_disk, 4, "checks among threads and power cuts");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_no_race_and_no_miss),
		cmocka_unit_test(test_writers_that_share_a_sync_lose_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
