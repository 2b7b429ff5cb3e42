#include <stdlib.h>

#include "base/scan.h"
#include "base/words.h"
#include "tests/support/unit.h"

static void test_a_scan_marks_the_bytes_in_the_ranges(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		char block[SCAN_BLOCK];
		uint64_t wanted = 0;

		for (size_t i = 0; i < SCAN_BLOCK; i++) {
			char c = block[i] = (char)random_next(&seed);

			wanted |= (uint64_t)((c >= 'a' && c <= 'z') || ascii_is_digit(c) || c == '\n' || c == '@') << i;
		}
		assert_int_equal(scan_block(block, "az09\n\n@@"), wanted);
	}
}

static void test_lines_taken_together_are_those_taken_singly(void **state)
{
	uint64_t seed = 2;

	for (size_t len = 1; len < 1000; len++) {
		char *text = malloc(len);
		struct slice rest = slice_make(text, len), singly = rest, lines[40], line;
		size_t most = 1 + random_below(&seed, COUNT_OF(lines)), spacing = 1 + random_below(&seed, 90);

		require(text);
		for (size_t i = 0; i < len; i++)
			text[i] = random_below(&seed, spacing) ? 'a' : '\n';
		for (size_t count; (count = take_lines(&rest, lines, most));) {
			require(count == most || (count < most && !rest.len));
			for (size_t i = 0; i < count; i++)
				require(take_line(&singly, &line) && line.data == lines[i].data &&
					line.len == lines[i].len);
		}
		assert_int_equal(singly.len, 0);
		free(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_scan_marks_the_bytes_in_the_ranges),
		cmocka_unit_test(test_lines_taken_together_are_those_taken_singly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
