#include <time.h>

#include "base/units.h"
#include "tests/support/unit.h"

#define NOON (UINT64_C(1777809600) * SECOND) /* 2026-05-03T12:00:00Z */
#define REFUSED UINT64_MAX

static int parse_at_noon(const char *text, uint64_t *moment_r, struct error *err)
{
	return parse_moment(text, NOON, moment_r, err);
}

static void test_parsing(void **state)
{
	static const struct {
		int (*parse)(const char *, uint64_t *, struct error *);
		const char *text;
		uint64_t wanted;
	} cases[] = {
		{ parse_count, "2.5e9", 2500000000 },
		{ parse_count, "0", 0 },
		{ parse_count, "1.5", REFUSED },
		{ parse_count, "-1", REFUSED },
		{ parse_count, "0x10", REFUSED },
		{ parse_count, "", REFUSED },
		{ parse_size, "64M", 64 * MIB },
		{ parse_size, "1.5 GiB", 1536 * MIB },
		{ parse_size, "4kb", 4096 },
		{ parse_size, "17", 17 },
		{ parse_size, "1Q", REFUSED },
		{ parse_size, "1e30", REFUSED },
		{ parse_duration, "30d", 30 * DAY },
		{ parse_duration, "2w", 14 * DAY },
		{ parse_duration, "30", REFUSED },
		{ parse_duration, "1M", REFUSED },
		{ parse_duration, "99999w", REFUSED },
		{ parse_at_noon, "1h", NOON - HOUR },
		{ parse_at_noon, "2026-05-03T12:00:00Z", NOON },
		{ parse_at_noon, "2026-05-03T15:00+03:00", NOON },
		{ parse_at_noon, "2026-05-03 14:00", NOON },
		{ parse_at_noon, "2026-05-03", NOON - 14 * HOUR },
		{ parse_at_noon, "2026-02-30", REFUSED },
		{ parse_at_noon, "yesterday", REFUSED },
	};
	struct error err;

	setenv("TZ", "XXX-2", 1);
	tzset();
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint64_t value = REFUSED;

		if (cases[i].parse(cases[i].text, &value, &err) < 0)
			assert_mentions(err.text, cases[i].text);
		if (value != cases[i].wanted)
			fail_msg("'%s' gave %llu", cases[i].text, (unsigned long long)value);
	}
}

static void test_rates(void **state)
{
	static const char *const bad[] = { "0", "1", "2", "nan", "-0.1", "0.1%", "" };
	struct error err;
	double rate = 0;

	assert_ok(parse_rate("1e-6", &rate, &err));
	assert_true(rate == 1e-6);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_fails_with(parse_rate(bad[i], &rate, &err), "not a rate");
}

static void test_formatting(void **state)
{
	assert_string_equal(format_count(999).text, "999");
	assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(format_size(1023).text, "1023 B");
	assert_string_equal(format_size(1536 * MIB).text, "1.5 GiB");
	assert_string_equal(format_duration(3 * DAY + 4 * HOUR + 5).text, "3d 4h");
	assert_string_equal(format_duration(250 * MILLISECOND).text, "0.25s");
	assert_string_equal(format_moment(NOON).text, "2026-05-03T12:00:00Z");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_parsing),
		cmocka_unit_test(test_rates),
		cmocka_unit_test(test_formatting),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
