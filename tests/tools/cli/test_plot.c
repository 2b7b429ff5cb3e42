#include "tools/cli/plot.h"

#include <math.h>

#include "tests/support/unit.h"

/* The width of the nth bar. */
static double bar_width(const char *svg, int nth)
{
	for (; nth >= 0; nth--) {
		svg = strstr(svg + 1, "<rect x=");
		require(svg);
	}
	svg = strstr(svg, "width=\"");
	require(svg);
	return strtod(svg + strlen("width=\""), NULL);
}

static void test_bars_follow_their_values(void **state)
{
	static const char *const labels[] = { "a", "b", "c" };
	static const double values[] = { 20, 2000, 200 };
	const struct plot_panel panels[] = { { "plain", labels, values, 3 }, { "powers", labels, values, 3, true } };
	struct buf out = { 0 };

	plot_svg(&out, "title", NULL, panels, COUNT_OF(panels));

	const char *svg = buf_string(&out);

	assert_true(bar_width(svg, 1) > 100);
	assert_float_equal(bar_width(svg, 1) / 10, bar_width(svg, 2), 0.1);
	assert_float_equal((bar_width(svg, 3) + bar_width(svg, 4)) / 2, bar_width(svg, 5), 0.2);
	assert_true(bar_width(svg, 3) > 0);
	buf_free(&out);
}

static void test_odd_values_and_text_stay_harmless(void **state)
{
	static const char *const labels[] = { "<b>&", "\x01\xff", "", "x" };
	static const double values[] = { 0, -1, NAN, INFINITY };
	const struct plot_panel panels[] = {
		{ "plain", labels, values, 4, false, "mark", 0 },
		{ "powers", labels, values, 4, true },
		{ "empty" },
	};
	struct buf out = { 0 };

	plot_svg(&out, "title", "caption", panels, COUNT_OF(panels));

	const char *svg = buf_string(&out);

	assert_mentions(svg, "&#60;b&#62;&#38;");
	assert_false(strstr(svg, "nan") || strstr(svg, "inf") || strpbrk(svg, "\x01\xff"));
	for (int i = 0; i < 8; i++)
		assert_true(bar_width(svg, i) == 0);
	buf_free(&out);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_bars_follow_their_values),
		cmocka_unit_test(test_odd_values_and_text_stay_harmless),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
