#include "base/units.h"
#include "milter/web/throttle.h"
#include "tests/support/unit.h"

static void repeated_failures_wait_until_a_quiet_minute(void **state)
{
	struct throttle throttle = { PTHREAD_MUTEX_INITIALIZER };

	for (int i = 0; i < 5; i++)
		assert_int_equal(throttle_failure(&throttle, "192.0.2.1"), 0);
	assert_int_equal(throttle_failure(&throttle, "192.0.2.2"), 250 * MILLISECOND);
	throttle.last_failure -= 2 * MINUTE;
	assert_int_equal(throttle_failure(&throttle, "192.0.2.1"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(repeated_failures_wait_until_a_quiet_minute) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
