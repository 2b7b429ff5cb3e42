#include <stdio.h>

#include "blocklist/mail/scope.h"
#include "tests/support/unit.h"

/* Angle brackets keep an address off the tuned path. */
static void the_tuned_path_agrees_with_the_plain_one(void **state)
{
	static const char *const locals[] = { "bob", "Ann", ".", "-", "_", "+", "=", "7", "prvs=0123abcdef=" };
	static const char *const domains[] = { "example.org", "Mail.Example", "gmail.com",  "googlemail.com",
					       "host",        "a..example",   "-a.example", "192.0.2.1" };
	uint64_t seed = 23;
	size_t taken = 0;

	for (int round = 0; round < 5000; round++) {
		const char *first = locals[random_below(&seed, COUNT_OF(locals))];
		const char *second = locals[random_below(&seed, COUNT_OF(locals))];
		struct entry tuned, plain;
		struct error err;
		char text[80];
		int len = snprintf(text, sizeof(text), "<%s%s@%s>", first, second,
				   domains[random_below(&seed, COUNT_OF(domains))]);
		int result = scope_parse(slice_of(text), &plain, &err);

		assert_int_equal(scope_parse(slice_make(text + 1, len - 2), &tuned, &err), result);
		if (result == 0) {
			assert_string_equal(tuned.text, plain.text);
			assert_int_equal(tuned.kind, plain.kind);
			taken++;
		}
	}
	assert_true(taken > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_tuned_path_agrees_with_the_plain_one) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
