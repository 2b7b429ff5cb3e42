/* The versions of bulk families. */
#include <stdio.h>

#include "store/staging.h"
#include "tests/store/lsm/bed.h"
#include "tests/support/runs.h"

#define KEYS 50

/* A copy of the only bulk family, with its version held and without its note. */
static struct bulk_family the_family(struct bed *bed)
{
	struct bulk_family *families, family = { 0 };
	struct error err;
	size_t count;

	assert_ok(store_list_bulk(bed->store, &families, &count, &err));
	if (count) {
		family = families[0];
		family.note = (struct buf){ 0 };
		bulk_hold(family.current);
	}
	bulk_families_free(&families, count);
	return family;
}

static int take_step(struct bed *bed, struct bulk_change change, struct error *err)
{
	struct bulk_family family = the_family(bed);

	bulk_release(&family.current);
	change.family = "feed";
	change.generation += family.generation;
	return store_change_bulk(bed->store, &change, err);
}

static void publish(struct bed *bed, uint64_t seed, size_t keep_runs)
{
	struct builder_options options = { .memory = 64 << 20, .threads = 1, .rate = 0.01 };
	struct addition *additions = random_additions(seed, KEYS);
	struct builder_result result;
	struct staging *staging;
	struct error err;

	assert_ok(staging_create(bed->env, BED_DIR, &staging, &err));
	assert_ok(build_additions(bed->env, staging_run_path(staging), &options, additions, KEYS, &result, &err));
	assert_ok(take_step(bed, (struct bulk_change){ .staging_id = staging_id(staging), .keep_runs = keep_runs },
			    &err));
	staging_destroy(&staging);
	free(additions);
}

/* Whether the keys of that seed are in force, or -1. */
static int is_listed(struct bed *bed, uint64_t seed)
{
	struct bulk_family family = the_family(bed);
	struct addition *additions = random_additions(seed, 1);
	struct error err;
	enum key_state state;
	int result = bulk_get(family.current, &additions->key, 1, &state, &err);

	bulk_release(&family.current);
	free(additions);
	return result < 0 ? -1 : state == KEY_LISTED;
}

static void test_versions_share_runs_and_the_previous_is_not_held(void **state)
{
	struct bed *bed = *state;
	struct error err;

	bed_open(bed);
	publish(bed, 1, 0);

	struct bulk_family first = the_family(bed);

	assert_false(first.has_previous);
	publish(bed, 2, 1);

	struct bulk_family appended = the_family(bed);
	struct run *run = run_hold(bulk_run(first.current, 0));

	assert_ptr_equal(bulk_run(appended.current, 0), run);
	assert_true(appended.has_previous && !appended.previous_bytes && appended.generation > first.generation);
	bulk_release(&first.current);
	bulk_release(&appended.current);

	/* The store outwaits the last reader, so that closing the files falls to it. */
	publish(bed, 3, 0);
	assert_true(run_is_shared(run));
	run_release(&run);
	assert_true(is_listed(bed, 3) && !is_listed(bed, 1));
	assert_ok(take_step(bed, (struct bulk_change){ .step = BULK_RETURN, .place = 1 }, &err));
	assert_true(is_listed(bed, 1) && is_listed(bed, 2) && !is_listed(bed, 3));
	assert_ok(take_step(bed, (struct bulk_change){ .step = BULK_RETURN, .place = 1 }, &err));
	assert_true(is_listed(bed, 1) && !is_listed(bed, 2));
	assert_ok(take_step(bed, (struct bulk_change){ .step = BULK_RETURN, .place = 1 }, &err));
	assert_true(is_listed(bed, 3) && !is_listed(bed, 1));
	assert_ok(take_step(bed, (struct bulk_change){ .step = BULK_PUBLISH }, &err));
	bed_open(bed);
	assert_true(!is_listed(bed, 3));
	assert_fails_with(take_step(bed, (struct bulk_change){ .step = BULK_RETURN, .place = 4 }, &err),
			  "no previous version");
	assert_fails_with(take_step(bed, (struct bulk_change){ .step = BULK_DROP, .generation = 1 }, &err),
			  "meanwhile");
	assert_int_equal(err.code, ESTALE);
}

static void test_a_broken_version_can_be_rolled_back_replaced_or_dropped(void **state)
{
	struct bed *bed = *state;
	char path[PATH_MAX];
	struct error err;

	bed_open(bed);
	for (enum bulk_step step = BULK_PUBLISH; step <= BULK_DROP; step++) {
		char run[32];

		publish(bed, 1, 0);
		publish(bed, 2, 0);

		struct bulk_family family = the_family(bed);

		bulk_release(&family.current);
		snprintf(run, sizeof(run), "%06u.run/", (unsigned)family.generation);
		require(bed_count_files(bed, run, path));
		assert_ok(env_remove(bed->env, path, &err));
		bed_open(bed);
		assert_int_equal(is_listed(bed, 2), -1);
		if (step == BULK_PUBLISH)
			publish(bed, 1, 0);
		else
			assert_ok(take_step(bed, (struct bulk_change){ .step = step, .place = 1 }, &err));
		if (step != BULK_DROP)
			assert_int_equal(is_listed(bed, 1), step <= BULK_RETURN ? 1 : -1);
	}
	assert_int_equal(bed_count_files(bed, ".run/", NULL), 0);
}

static void test_a_lack_of_descriptors_does_not_stick(void **state)
{
	struct bed *bed = *state;
	struct error err;
	uint64_t failed = 0;

	bed_open(bed);
	publish(bed, 1, 0);
	for (uint64_t after = 0; sim_failed_calls(bed->sim) == failed; after++, failed++) {
		store_close(&bed->store);
		sim_set_fault(bed->sim, (struct fault){ CALL_OPEN, EMFILE, after });

		int result = store_open(bed->env, BED_DIR, &bed->options, &bed->store, &err);

		sim_set_fault(bed->sim, (struct fault){ 0 });
		assert_true(result < 0 ? err.code == EMFILE : is_listed(bed, 1) == 1);
	}
	assert_true(failed > 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bed_test(test_versions_share_runs_and_the_previous_is_not_held),
		bed_test(test_a_broken_version_can_be_rolled_back_replaced_or_dropped),
		bed_test(test_a_lack_of_descriptors_does_not_stick),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
