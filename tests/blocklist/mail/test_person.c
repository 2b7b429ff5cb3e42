#include "blocklist/mail/person.h"
#include "tests/support/unit.h"

static void test_only_the_whole_address_is_redacted(void **state)
{
	static const struct {
		const char *text, *redacted; /* NULL if it does not name her */
	} cases[] = {
		{ "ann@example.com", "***" },
		{ "asked by <Ann+shop@Example.COM>, and ann@example.com.", "asked by <***>, and ***." },
		{ "joann@example.com mary.ann@example.com anna@example.com", NULL },
		{ "ann@example.com.au ann@example.community ann@example.co", NULL },
		{ "ann+ and bob@example.com", NULL },
		{ "", NULL },
	};
	struct person ann = { .delimiters = "+" };

	require(!entry_parse(slice_of("ann@example.com"), &ann.address));
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO(buf_free) struct buf out = { 0 };

		assert_int_equal(person_redact(&ann, slice_of(cases[i].text), &out), cases[i].redacted != NULL);
		assert_slice(buf_slice(&out), cases[i].redacted ? cases[i].redacted : "");
	}
	assert_true(person_is(&ann, slice_of("ann+shop@example.com")));
	assert_false(person_is(&ann, slice_of("example.com")) || person_is(&ann, slice_of("ann@")));
	assert_false(person_is(&ann, slice_of("ann-news@example.com")));
	ann.delimiters = "+-";
	assert_true(person_is(&ann, slice_of("ann-news+x@example.com")));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_only_the_whole_address_is_redacted) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
