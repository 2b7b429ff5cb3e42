/* What one flipped bit or a cut may cost. The damage rig has the other kinds of harm. */
#include "store/repair.h"
#include "tests/store/lsm/bed.h"
#include "tests/store/rigs/files.h"

#define ROWS 60
/* Of bed_fill()'s, in a block of 512 bytes. */
#define BLOCK_ROWS 8

static void add_loss(void *context, const struct store_loss *loss)
{
	*(uint64_t *)context += loss->lost;
}

static int repair(struct bed *bed, uint32_t vital, uint64_t *lost_r, struct error *err)
{
	const struct repair_options options = { bed->families, 2, vital, .report = add_loss, .context = lost_r };
	char folder[PATH_MAX];

	*lost_r = 0;
	return store_repair(bed->env, BED_DIR, &options, folder, err);
}

/* Flips a bit of each byte in turn, and gives the most rows that were lost. */
static uint64_t worst_loss(struct bed *whole, const char *part, uint32_t vital)
{
	uint64_t id = store_id(whole->store), worst = 0, lost;
	char path[PATH_MAX];
	struct error err;

	store_close(&whole->store);
	require(bed_count_files(whole, part, path) == 1);
	for (uint64_t at = files_size(&(struct rig){ .sim = whole->sim }, path); at-- > 0;) {
		struct bed bed = *whole;

		bed.sim = sim_clone(whole->sim);
		bed.env = sim_env(bed.sim);
		files_flip(&(struct rig){ .sim = bed.sim }, path, at, (uint8_t)(1 << at % 8));
		assert_ok(repair(&bed, vital, &lost, &err));
		bed_open(&bed);
		assert_int_equal(count_keys(bed.store, 0), ROWS - lost);
		assert_int_equal(store_id(bed.store) != id, lost > 0);
		worst = lost > worst ? lost : worst;
		store_close(&bed.store);
		sim_destroy(&bed.sim);
	}
	return worst;
}

static void make_table(struct bed *bed)
{
	struct error err;

	bed_open(bed);
	bed_fill(bed, 0, 0, ROWS);
	assert_ok(store_compact(bed->store, 0, &err));
}

static void test_a_table_loses_one_block_at_most(void **state)
{
	make_table(*state);
	assert_in_range(worst_loss(*state, ".table", 0), 1, BLOCK_ROWS);
}

static void test_a_vital_table_loses_nothing(void **state)
{
	make_table(*state);
	assert_int_equal(worst_loss(*state, ".table", 1), 0);
}

static void test_a_cut_table_reports_a_loss_just_when_a_version_is_lost(void **state)
{
	struct bed *whole = *state;
	char path[PATH_MAX];
	struct error err;
	uint64_t lost, harmless_cuts = 0;

	whole->families[0].versions = ROWS;
	whole->families[0].block_size = 64;
	bed_open(whole);
	for (size_t i = 0; i < ROWS; i++)
		bed_put(whole, 0, "the only key", "a value");
	assert_ok(store_compact(whole->store, 0, &err));
	store_close(&whole->store);
	require(bed_count_files(whole, ".table", path) == 1);
	for (uint64_t at = files_size(&(struct rig){ .sim = whole->sim }, path); at-- > 0;) {
		struct bed bed = *whole;

		bed.sim = sim_clone(whole->sim);
		bed.env = sim_env(bed.sim);
		files_truncate(bed.env, path, at);
		assert_ok(repair(&bed, 0, &lost, &err));
		bed_open(&bed);
		assert_int_equal(lost, count_cells(bed.store, 0, &(struct scan_range){ .all_versions = true }) < ROWS);
		harmless_cuts += !lost;
		store_close(&bed.store);
		sim_destroy(&bed.sim);
	}
	assert_true(harmless_cuts > 0);
}

static void test_a_wal_loses_one_record_at_most(void **state)
{
	struct bed *bed = *state;
	struct error err;

	bed->families[0].memstore_bytes = 0;
	bed_open(bed);
	for (size_t i = 0; i < ROWS; i += 4) {
		bed_fill(bed, 0, i, 4);
		assert_ok(store_sync(bed->store, &err));
	}
	assert_int_equal(worst_loss(bed, ".wal", 0), 1);
}

/* As in a store of the first format. */
static void test_a_manifest_with_no_copy_loses_nothing(void **state)
{
	struct bed *bed = *state;
	struct error err;

	make_table(bed);
	assert_ok(env_remove(bed->env, BED_DIR "/manifest.copy", &err));
	assert_int_equal(worst_loss(bed, "manifest", 0), 0);
}

static void test_what_cannot_be_repaired_is_left_alone(void **state)
{
	struct bed *bed = *state;
	struct error err;
	uint64_t lost;

	assert_fails_with(repair(bed, 0, &lost, &err), "holds no store");
	make_table(bed);
	assert_fails_with(repair(bed, 0, &lost, &err), "locked");
	store_close(&bed->store);
	put_file(bed->env, BED_DIR "/manifest", slice_of("rubbish"));
	put_file(bed->env, BED_DIR "/manifest.copy", slice_of("rubbish"));

	struct rig rig = { .sim = bed->sim, .dir = BED_DIR };
	uint64_t files = files_fingerprint(&rig, "");

	assert_fails_with(repair(bed, 0, &lost, &err), "restore a backup");
	assert_int_equal(files_fingerprint(&rig, ""), files);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bed_test(test_a_table_loses_one_block_at_most),
		bed_test(test_a_vital_table_loses_nothing),
		bed_test(test_a_cut_table_reports_a_loss_just_when_a_version_is_lost),
		bed_test(test_a_wal_loses_one_record_at_most),
		bed_test(test_a_manifest_with_no_copy_loses_nothing),
		bed_test(test_what_cannot_be_repaired_is_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
