#include "tests/support/unit.h"

#include "base/units.h"
#include "tools/cli/progress.h"

static void the_line_says_what_is_known(void **state)
{
	static const struct {
		struct progress_state state;
		unsigned columns;
		const char *line;
	} cases[] = {
		{ { "reading", 0, -1, 0 }, 79, "reading 0 entries" },
		{ { "reading", 50000, -1, 2 * SECOND }, 79, "reading 50,000 entries, 25k/s" },
		{ { "reading", 0, 0, SECOND }, 79, "reading [................] 0% 0 entries, 0/s" },
		{ { "writing", 25000000, 0.25, 10 * SECOND },
		  79,
		  "writing [####............] 25% 25,000,000 entries, 2.5M/s, 31s left" },
		{ { "reading", 9, 1, SECOND }, 79, "reading [################] 100% 9 entries, 9/s" },
		{ { "reading", 9, 1.5, SECOND }, 31, "reading [################] 100%" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct buf line = { 0 };

		progress_format(&line, &cases[i].state, cases[i].columns);
		assert_slice(buf_slice(&line), cases[i].line);
		buf_free(&line);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_line_says_what_is_known) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
