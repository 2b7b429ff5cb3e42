#include "base/buf.h"
#include "milter/sockets/request.h"
#include "tests/support/unit.h"

static void control_lines(void **state)
{
	static const struct {
		const char *input;
		enum control_verb verb;
		const char *rest, *left;
	} cases[] = {
		{ "check a@b\nstatus\n", CONTROL_CHECK, "a@b", "status\n" },
		{ "check \t Ann <a@b>\r\n", CONTROL_CHECK, "Ann <a@b>", "" },
		{ "check\n", CONTROL_CHECK, "", "" },
		{ "checks a@b\n", CONTROL_UNKNOWN, "a@b", "" },
		{ "\nx", CONTROL_UNKNOWN, "", "x" },
		{ "except spam a@b\n", CONTROL_CHANGE, "spam a@b", "" },
		{ "{\"op\":\"status\"}\n", CONTROL_JSON, "", "" },
		{ "status", CONTROL_STATUS, "", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct slice input = slice_of(cases[i].input);
		struct control_request request;

		require(request_take_control(&input, true, &request) == REQUEST_WHOLE);
		assert_int_equal(request.verb, cases[i].verb);
		assert_int_equal(request.cut_short, !strchr(cases[i].input, '\n'));
		assert_slice(request.rest, cases[i].rest);
		assert_slice(input, cases[i].left);
	}
}

static void the_longest_control_line(void **state)
{
	static const struct {
		size_t len;
		const char *end;
		enum request_state state;
	} cases[] = {
		{ REQUEST_LINE_MAX, "\n", REQUEST_WHOLE },      { REQUEST_LINE_MAX, "\r\n", REQUEST_WHOLE },
		{ REQUEST_LINE_MAX, "\r", REQUEST_PARTIAL },    { REQUEST_LINE_MAX + 1, "", REQUEST_BROKEN },
		{ REQUEST_LINE_MAX + 1, "\n", REQUEST_BROKEN },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct control_request request;
		struct buf line = { 0 };

		buf_printf(&line, "%*s%s", (int)cases[i].len, "x", cases[i].end);
		struct slice input = buf_slice(&line);
		assert_int_equal(request_take_control(&input, false, &request), cases[i].state);
		buf_free(&line);
	}
}

static void netstrings(void **state)
{
	static const struct {
		const char *input;
		enum request_state state;
		const char *map, *key;
	} cases[] = {
		{ "10:sender a@b,", REQUEST_WHOLE, "sender", "a@b" },
		{ "12:sender a b,c,9:", REQUEST_WHOLE, "sender", "a b,c" },
		{ "0:,", REQUEST_WHOLE, "", "" },
		{ "", REQUEST_PARTIAL },
		{ "100000", REQUEST_PARTIAL },
		{ "10:sender a@b", REQUEST_PARTIAL },
		{ "10:sender a@b;", REQUEST_BROKEN },
		{ "100001", REQUEST_BROKEN },
		{ "00", REQUEST_BROKEN },
		{ ":,", REQUEST_BROKEN },
		{ "-1:,", REQUEST_BROKEN },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct slice input = slice_of(cases[i].input);
		struct socketmap_request request;

		require(request_take_socketmap(&input, &request) == cases[i].state);
		if (cases[i].state == REQUEST_WHOLE) {
			assert_slice(request.map, cases[i].map);
			assert_slice(request.key, cases[i].key);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(control_lines),
		cmocka_unit_test(the_longest_control_line),
		cmocka_unit_test(netstrings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
