#include "blocklist/mail/header.h"
#include "tests/support/unit.h"

static const struct {
	const char *value, *addresses;
} headers[] = {
	{ "a@x", "a@x|" },
	{ "Ann <A@x>, b@y (Bob), <c@z>", "A@x|b@y|c@z|" },
	{ "\"Lee, Ann\"\r\n\t<a@x>", "a@x|" },
	{ "Team: a@x, Bob <b@y>;, Nobody:;, c@z", "a@x|b@y|c@z|" },
	{ "\"n@m\" <a@x>", "a@x|" },
	{ "\"\\\" <n@m>\" <a@x>", "a@x|" },
	{ "a@x (was (or \\) <o@m>) n@m)", "a@x|" },
	{ "=?utf-8?q?Lee,_<n@m>?= <a@x>", "a@x|" },
	{ "=?utf-8?q?n@m?=<a@x>", "a@x|" },
	{ "=?utf-8?q? <a@x> ?=", "a@x|" },
	{ "<@r,@s:a@x>", "a@x|" },
	{ "a (c) . b @ (d)\n x . y", "a.b@x.y|" },
	{ "\"a b\"@x", "\"a b\"@x|" },
	{ "<\"a@x\">", "\"a@x\"|" },
	{ "Sales @ m <a@x>", "a@x|" },
	{ "Ren\xe9 <a@x>", "a@x|" },
	{ "Ann a@x b@y;c@z", "a@x|b@y|c@z|" },
	{ "a@x. b@y", "a@x.|b@y|" },
	{ "n@m <a@x>", "n@m|a@x|" },
	{ "Ann <a@x", "a@x|" },
	{ "\"Ann <a@x>", "a@x|" },
	{ "(Ann <a@x>, (b@y", "a@x|b@y|" },
	{ "<@x>", "@x|" },
	{ "<<<(((", "" },
	{ "MAILER-DAEMON <>", "" },
	{ "@", "" },
	{ "", "" },
};

static void test_every_address_and_nothing_else(void **state)
{
	struct buf found = { 0 };

	for (size_t i = 0; i < COUNT_OF(headers); i++) {
		buf_clear(&found);
		for (struct slice rest = slice_of(headers[i].value); header_next_address(&rest, &found);)
			buf_append_char(&found, '|');
		assert_slice(buf_slice(&found), headers[i].addresses);
	}
	buf_free(&found);
}

/* In quadratic time, any of these would take minutes. */
static void test_padding_hides_no_address(void **state)
{
	static const char *const paddings[] = { "(", "(n@m,", "\\\"", "<", "=?", "n@m ", "n@m. ", ". ", "()", "g:" };
	struct buf value = { 0 }, last = { 0 }, address = { 0 };

	for (size_t i = 0; i < COUNT_OF(paddings); i++) {
		buf_clear(&value);
		while (value.len < 400000)
			buf_append_string(&value, paddings[i]);
		buf_append_string(&value, ", a@x");
		buf_clear(&last);
		for (struct slice rest = buf_slice(&value); header_next_address(&rest, &address); buf_clear(&address)) {
			buf_clear(&last);
			buf_append_slice(&last, buf_slice(&address));
		}
		assert_slice(buf_slice(&last), "a@x");
	}
	buf_free(&value);
	buf_free(&last);
	buf_free(&address);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_address_and_nothing_else),
		cmocka_unit_test(test_padding_hides_no_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
