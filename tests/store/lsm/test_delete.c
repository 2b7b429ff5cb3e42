/* Deleting by prefix. */
#include <stdio.h>

#include "tests/store/lsm/bed.h"
#include "tests/store/rigs/files.h"

enum { GROUPS = 4, MEMBERS = 12 };

/* One lies within another, and one has no successor. */
static const char *const prefixes[GROUPS] = { "a", "ab", "b\xff", "\xff" };

struct trial {
	struct bed *bed;
	uint64_t random;
	unsigned values[GROUPS][MEMBERS]; /* 0 for none */
	int deleting; /* the group whose deletion is under way, or -1 */
};

struct text {
	char data[32];
};

static struct text key_of(unsigned group, unsigned member)
{
	struct text key;

	snprintf(key.data, sizeof(key.data), "%s%u", prefixes[group], member);
	return key;
}

static struct text value_of(unsigned number)
{
	struct text value;

	snprintf(value.data, sizeof(value.data), "value %u", number);
	return value;
}

static void forget_group(struct trial *trial, int deleted)
{
	for (unsigned group = 0; group < GROUPS; group++)
		if (slice_starts_with(slice_of(prefixes[group]), slice_of(prefixes[deleted])))
			memset(trial->values[group], 0, sizeof(trial->values[group]));
}

static size_t count_values(const struct trial *trial)
{
	size_t count = 0;

	for (unsigned i = 0; i < GROUPS * MEMBERS; i++)
		count += trial->values[i / MEMBERS][i % MEMBERS] != 0;
	return count;
}

static void check(const struct trial *trial, struct store *store)
{
	for (unsigned i = 0; i < GROUPS * MEMBERS; i++) {
		unsigned value = trial->values[i / MEMBERS][i % MEMBERS];

		assert_holds(store, 0, key_of(i / MEMBERS, i % MEMBERS).data, value ? value_of(value).data : NULL);
	}
	assert_int_equal(count_keys(store, 0), count_values(trial));
}

/* A deletion is whole or absent. */
static void cut_power(void *context)
{
	struct trial after = *(struct trial *)context;
	struct bed bed = *after.bed;

	bed.sim = sim_clone(bed.sim);
	bed.env = sim_env(bed.sim);
	bed.store = NULL;
	sim_cut_power(bed.sim, (enum cut)random_below(&((struct trial *)context)->random, CUT_KINDS));
	bed_open(&bed);
	if (after.deleting >= 0 && count_keys(bed.store, 0) != count_values(&after))
		forget_group(&after, after.deleting);
	check(&after, bed.store);
	store_close(&bed.store);
	sim_destroy(&bed.sim);
}

/* An interrupted store leaves the purge for later, as a daemon that is stopped does. */
static void delete_group(struct trial *trial, int group, bool purged)
{
	struct bed *bed = trial->bed;
	struct error err;

	if (!purged)
		store_interrupt(bed->store);
	trial->deleting = group;
	sim_watch(bed->sim, CALLS_THAT_CHANGE, cut_power, trial);
	assert_ok(store_delete_prefix(bed->store, 0, slice_of(prefixes[group]), &err));
	sim_watch(bed->sim, 0, NULL, NULL);
	trial->deleting = -1;
	forget_group(trial, group);
	cut_power(trial);
}

static void test_deletions_agree_with_a_model_through_power_cuts(void **state)
{
	struct trial trial = { *state, 1, .deleting = -1 };
	struct bed *bed = trial.bed;
	struct error err;

	bed->families[0].block_size = 128;
	bed->families[0].versions = 3;
	bed_open(bed);
	for (unsigned step = 1; step <= 1500; step++) {
		unsigned choice = (unsigned)random_below(&trial.random, 100);
		unsigned group = (unsigned)random_below(&trial.random, GROUPS),
			 member = (unsigned)random_below(&trial.random, MEMBERS);

		if (choice < 4) {
			delete_group(&trial, (int)group, choice == 0);
		} else if (choice < 7) {
			bed_open(bed);
		} else if (choice < 10) {
			assert_ok(store_flush(bed->store, &err));
		} else {
			bed_put(bed, 0, key_of(group, member).data, value_of(step).data);
			trial.values[group][member] = step;
		}
		check(&trial, bed->store);
	}
	store_interrupt(bed->store);
	delete_group(&trial, 1, false);
	assert_ok(store_backup(bed->store, "/backup", &err));

	struct store *copy = bed_open_reader(bed, "/backup");

	check(&trial, copy);
	store_close(&copy);
}

static void fill_group(struct bed *bed, const char *prefix, unsigned count)
{
	struct batch batch = { 0 };
	struct error err;
	char key[32];

	for (unsigned i = 0; i < count; i++) {
		snprintf(key, sizeof(key), "%s%06u", prefix, i);
		batch_put(&batch, 0, slice_of(key), slice_of(prefix));
	}
	assert_ok(store_write(bed->store, &batch, false, &err));
	batch_free(&batch);
}

static void count_call(void *context)
{
	++*(size_t *)context;
}

static void test_the_rows_are_not_read_and_leave_the_disk(void **state)
{
	struct bed *bed = *state;
	char path[PATH_MAX];
	struct error err;
	size_t reads = 0;

	bed_open(bed);
	fill_group(bed, "before", 10);
	fill_group(bed, "doomed", 20000);
	fill_group(bed, "later", 10);
	assert_ok(store_compact(bed->store, 0, &err));
	fill_group(bed, "doomed", 3);

	uint64_t bytes = bed_stats(bed, 0).disk_bytes;

	require(bed_count_files(bed, ".table", path) == 1);
	files_flip(&(struct rig){ .sim = bed->sim }, path, bytes / 2, 1);
	sim_watch(bed->sim, CALL_READ, count_call, &reads);
	assert_ok(store_delete_prefix(bed->store, 0, slice_of("doomed"), &err));
	sim_watch(bed->sim, 0, NULL, NULL);
	assert_in_range(reads, 1, 50);
	assert_int_equal(count_keys(bed->store, 0), 20);
	assert_in_range(bed_stats(bed, 0).disk_bytes, 1, bytes / 100);
	assert_false(bed_files_hold(bed, "doomed"));
}

static void test_a_deletion_that_outlives_unsynced_writes_spares_new_ones(void **state)
{
	struct bed *bed = *state;
	struct error err;

	bed_open(bed);
	bed_put(bed, 0, "doomed", "synced");
	fill_group(bed, "doomed", 10);
	store_interrupt(bed->store);
	assert_ok(store_delete_prefix(bed->store, 0, slice_of("doomed"), &err));

	struct sim *crashed = sim_clone(bed->sim);

	store_close(&bed->store);
	sim_destroy(&bed->sim);
	bed->sim = crashed;
	bed->env = sim_env(crashed);
	sim_cut_power(crashed, CUT_DROP);
	bed_open(bed);
	store_interrupt(bed->store);
	assert_holds(bed->store, 0, "doomed", NULL);
	bed_put(bed, 0, "doomed", "new");
	bed_open(bed);
	assert_holds(bed->store, 0, "doomed", "new");
}

static void test_the_reserve_goes_only_to_what_frees_room(void **state)
{
	const struct fault full = { CALL_WRITE, ENOSPC };
	struct bed *bed = *state;
	struct batch batch = { 0 };
	struct error err;

	bed->options.keep_reserve = true;
	bed_open(bed);
	batch_put(&batch, 0, slice_of("key"), slice_of("value"));
	sim_set_fault(bed->sim, full);
	assert_fails_with(store_write(bed->store, &batch, true, &err), "No space");
	assert_int_equal(bed_count_files(bed, "reserve", NULL), 1);

	batch.use_reserve = true;
	sim_set_fault(bed->sim, full);
	assert_ok(store_write(bed->store, &batch, true, &err));
	assert_int_equal(bed_count_files(bed, "reserve", NULL), 1);
	batch_free(&batch);

	bed_open(bed);
	assert_holds(bed->store, 0, "key", "value");
	sim_set_fault(bed->sim, full);
	assert_ok(store_delete_prefix(bed->store, 0, slice_of("k"), &err));
	assert_holds(bed->store, 0, "key", NULL);
	assert_int_equal(bed_count_files(bed, "reserve", NULL), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bed_test(test_deletions_agree_with_a_model_through_power_cuts),
		bed_test(test_the_rows_are_not_read_and_leave_the_disk),
		bed_test(test_a_deletion_that_outlives_unsynced_writes_spares_new_ones),
		bed_test(test_the_reserve_goes_only_to_what_frees_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
