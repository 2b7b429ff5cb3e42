/* Gaps in the clock. */
#include "base/units.h"
#include "tests/store/lsm/bed.h"

#define ROWS 200

static struct store_clock look(struct bed *bed)
{
	struct store_clock clock;

	store_get_clock(bed->store, &clock);
	return clock;
}

static void begin(struct bed *bed)
{
	bed->options.watch_clock = true;
	bed->families[0].time_to_live = 30 * DAY;
	bed_open(bed);
	bed_fill(bed, 0, 0, ROWS);
}

static void maintain(struct bed *bed)
{
	struct error err;

	bed_put(bed, 1, "key", "value");
	assert_ok(store_flush(bed->store, &err));
}

static void test_a_clock_that_is_ahead_deletes_nothing_even_over_restarts(void **state)
{
	struct bed *bed = *state;

	begin(bed);
	assert_false(look(bed).holding);
	sim_move_clock(bed->sim, 365 * DAY);
	for (int restarts = 0; restarts < 3; restarts++) {
		maintain(bed);
		assert_true(look(bed).holding && look(bed).gaps == 1);
		assert_in_range(look(bed).gap_to - look(bed).gap_from, 365 * DAY, 365 * DAY + MINUTE);
		bed_open(bed);
	}
	sim_move_clock(bed->sim, -365 * (int64_t)DAY);
	assert_int_equal(count_keys(bed->store, 0), ROWS);
	assert_int_equal(look(bed).gaps, 2);
	bed_open(bed);
	assert_false(look(bed).holding);
}

static void test_the_hold_ends_after_an_hour(void **state)
{
	struct bed *bed = *state;

	begin(bed);
	sim_move_clock(bed->sim, 365 * DAY);
	maintain(bed);
	sim_move_clock(bed->sim, 59 * MINUTE);
	maintain(bed);
	assert_true(bed_stats(bed, 0).tables > 0);
	sim_move_clock(bed->sim, 2 * MINUTE);
	maintain(bed);
	assert_int_equal(bed_stats(bed, 0).tables, 0);
	bed_open(bed);
	assert_int_equal(look(bed).gaps, 0);
}

static void test_a_request_is_not_held(void **state)
{
	struct bed *bed = *state;
	struct error err;

	begin(bed);
	sim_move_clock(bed->sim, 365 * DAY);
	assert_ok(store_compact(bed->store, 0, &err));
	assert_true(look(bed).holding);
	assert_int_equal(bed_stats(bed, 0).tables, 0);
}

static void test_daily_use_is_no_gap(void **state)
{
	struct bed *bed = *state;

	begin(bed);
	for (int day = 0; day < 5; day++) {
		uint64_t before = env_now(bed->env);

		sim_move_clock(bed->sim, 20 * HOUR);
		bed_open(bed);
		assert_int_equal(look(bed).gaps, 0);
		assert_in_range(look(bed).last_use, before - HOUR, before);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bed_test(test_a_clock_that_is_ahead_deletes_nothing_even_over_restarts),
		bed_test(test_the_hold_ends_after_an_hour),
		bed_test(test_a_request_is_not_held),
		bed_test(test_daily_use_is_no_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
