#include "tests/support/unit.h"

#include "tools/loader/runs.h"

static void the_rates_add_up_to_the_lists(void **state)
{
	double sum = 0;

	for (size_t height = 0; height < RUNS_MAX; height++)
		sum += runs_rate(0.01, height);
	assert_true(sum > 0.0099 && sum < 0.0100001);
}

static void only_runs_of_similar_size_are_merged(void **state)
{
	static const struct {
		uint64_t keys[3];
		size_t count;
		uint64_t change;
		size_t keep;
	} cases[] = {
		{ { 0 }, 0, 5, 0 },
		{ { 1000 }, 1, 1, 0 },
		{ { 100000000 }, 1, 1000, 1 },
		{ { 100000000, 1000 }, 2, 1, 1 },
		{ { 100000000, 1000000 }, 2, 1000, 2 },
		{ { 100000000, 1000000, 200000 }, 3, 50000, 1 },
		{ { 100000000 }, 1, 25000000, 0 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(runs_to_keep(cases[i].keys, cases[i].count, cases[i].change), cases[i].keep);
}

static void many_changes_leave_few_runs_and_rewrite_little(void **state)
{
	uint64_t keys[RUNS_MAX] = { 10000000000 }, seed = 1, changed = 0, written = 0;
	size_t count = 1;

	for (int i = 0; i < 100000; i++) {
		uint64_t size = 1 + random_below(&seed, UINT64_C(1) << random_below(&seed, 22));
		size_t keep = runs_to_keep(keys, count, size);

		require(keep < RUNS_MAX);
		changed += size;
		while (count > keep)
			size += keys[--count];
		keys[count++] = size;
		written += size;
	}
	assert_true(written < 40 * changed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_rates_add_up_to_the_lists),
		cmocka_unit_test(only_runs_of_similar_size_are_merged),
		cmocka_unit_test(many_changes_leave_few_runs_and_rewrite_little),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
