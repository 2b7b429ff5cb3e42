#include "base/units.h"
#include "blocklist/state/audit/references.h"
#include "tests/support/unit.h"

#define REF "1K3EG3DBBVW-074GF96"
/* May 2026. */
#define NOW (1778000000 * SECOND)

static const struct {
	const char *text, *references;
} texts[] = {
	{ " 1k3eg3dbbvw-o74gf96\n", REF },
	{ "550 5.7.1 Sender is blocked (ref " REF ") (in reply to RCPT TO command)", REF },
	{ "X-Bloomgate: listed; list=spam; ref=" REF, REF },
	{ "(ref" REF ").", REF },
	{ "<" REF ">", REF },
	{ "(ref 1K3EG3DBBVW-\r\n    074GF96)", REF },
	{ "> > (ref 1K3EG\n> > 3DBBVW-074GF96)", REF },
	{ "550-5.7.1 (ref 1K3EG3DBBVW-\n550 5.7.1 074GF96)", REF },
	{ "(ref=201K3EG3DBBVW=2=\r\nD074G=\r\nF96)=0A", REF },
	{ "=?utf-8?Q?=28ref_1K3EG3DB?=\r\n =?utf-8?Q?BVW-074GF96=29?=", REF },
	{ "=?utf-8?B?KHJlZiAxSzNFRzNEQkJWVy0w?= =?utf-8?B?NzRHRjk2KQ==?=", REF },
	{ "Content-Transfer-Encoding: base64\n\nU2VuZGVyIGlzIGJsb2NrZWQgKHJlZiAxSzNFRzNEQkJWVy0w\nNzRHRjk2KQ==\n--x",
	  REF },
	{ "<p>(ref&nbsp;1K3EG3DBBVW&#45;<wbr>074GF96)<br></p>", REF },
	{ "(ref\xc2\xa0"
	  "1K3EG3DBBVW\xe2\x80\x91\xe2\x80\x8b"
	  "074GF96)",
	  REF },
	{ "why?query=%28ref%20" REF "%29", REF },
	{ "(ref " REF "-1\n A)", REF "-1A" },
	{ "ref=" REF "-2\nThanks", REF "-2" },
	{ REF "\n-- \nAnn", REF },
	{ REF ", " REF "-1 and " REF, REF " " REF "-1" },
	{ "Invoice ref 20261230-0042, order 20261230004-0000042", "" },
	{ "see the information-library", "" },
	{ "(ref 1K3EG3DBBVW-074GF9)", "" },
	{ "X" REF " " REF "7 " REF "@spam.example", "" },
	{ "", "" },
};

static void test_every_wrapping(void **state)
{
	struct references found;
	struct error err;

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		AUTO(buf_free) struct buf words = { 0 };

		assert_ok(references_find(slice_of(texts[i].text), NOW, &found, &err));
		for (size_t j = 0; j < found.count; j++)
			buf_printf(&words, "%s%s", j ? " " : "", reference_format(found.items[j]).text);
		if (strcmp(buf_string(&words), texts[i].references) != 0)
			fail_msg("'%s' gave '%s'", texts[i].text, buf_string(&words));
	}
}

/* In quadratic time, any of these would take minutes. */
static void test_padding_hides_no_reference(void **state)
{
	static const char *const paddings[] = { "1 ", " ", "<a", "?= ", "?b?", "A", "=", "QUFBQUFBQUFBQUFBQUFBQUFB\n" };
	struct references found;
	struct error err;

	for (size_t i = 0; i < COUNT_OF(paddings); i++) {
		AUTO(buf_free) struct buf text = { 0 };

		while (text.len < 400000)
			buf_append_string(&text, paddings[i]);
		buf_append_string(&text, "@ (ref " REF ")");
		assert_ok(references_find(buf_slice(&text), NOW, &found, &err));
		assert_int_equal(found.count, 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_wrapping),
		cmocka_unit_test(test_padding_hides_no_reference),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
