#include "tests/support/unit.h"

#include "base/units.h"
#include "tools/loader/disk_space.h"

static void only_a_real_need_costs_the_previous_version(void **state)
{
	static const struct disk_space space = { .free = 100 * MIB, .previous = 50 * MIB };
	static const struct {
		uint64_t needed, foreseen;
		enum space_answer answer;
	} cases[] = {
		{ 90, 0, SPACE_ENOUGH },           { 10, 140, SPACE_ENOUGH },  { 100, 0, SPACE_WITH_PREVIOUS },
		{ 120, 140, SPACE_WITH_PREVIOUS }, { 10, 160, SPACE_LACKING }, { 150, 0, SPACE_LACKING },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(space_ask(&space, cases[i].needed * MIB, cases[i].foreseen * MIB), cases[i].answer);
}

static void the_need_follows_the_rate_and_the_text(void **state)
{
	assert_in_range(space_needed(1000, 0, 0.01), 17200, 18000);
	assert_in_range(space_needed(1000, 0, 1e-6), 19600, 20500);
	assert_in_range(space_needed(1000, 30000, 0.01), 47200, 52000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_real_need_costs_the_previous_version),
		cmocka_unit_test(the_need_follows_the_rate_and_the_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
