#include "blocklist/mail/aliases.h"
#include "tests/support/unit.h"

static const char first[] = "\xef\xbb\xbf# Saved on Windows\r\n"
			    "Info@A.example\tBob@B.example\r\n"
			    "info@a.example carl@b.example\n"
			    "a.example anything\n"
			    "team@a.example bob@b.example,\n"
			    "# carl joined\n"
			    "\n"
			    "   carl@b.example\n"
			    "twice@a.example info@a.example, bob+twice@b.example # both are Bob\n"
			    "copy@a.example copy@a.example bob@b.example\n"
			    "info+carl@a.example carl@b.example\n"
			    "lonely@a.example\n"
			    "colon@a.example: bob@b.example\n"
			    "broken@a.example bob@b..example\n"
			    "ping@a.example pong@a.example\n"
			    "pong@a.example ping@a.example bob@b.example\n"
			    "unix@a.example bob\n"
			    "root@a.example root\n"
			    "root bob@b.example\n"
			    "@old.example @a.example\n"
			    "@all.example catch@all.example\n"
			    "own@all.example own@all.example\n"
			    "post@bücher.example bob@b.example";
static const char second[] = "info@a.example dora@b.example\nlate@all.example info@old.example\n";

static void test_what_a_recipient_leads_to(void **state)
{
	static const char *const recipients[][2] = {
		{ "info@a.example", "bob@b.example" },
		{ "<\"INFO\"@a.example.>", "bob@b.example" },
		{ "info-news@a.example", "bob-news@b.example" },
		{ "info+carl@a.example", "carl@b.example" },
		{ "twice@a.example", "bob@b.example" },
		{ "root@a.example", "bob@b.example" },
		{ "info@old.example", "bob@b.example" },
		{ "eve+x@old.example", "eve+x@a.example" },
		{ "any+x@all.example", "catch@all.example" },
		{ "late@all.example", "bob@b.example" },
		{ "post@xn--bcher-kva.example", "bob@b.example" },
		{ "catch@all.example" },
		{ "own+x@all.example" },
		{ "team@a.example" },
		{ "team@old.example" },
		{ "copy@a.example" },
		{ "lonely@a.example" },
		{ "colon@a.example" },
		{ "broken@a.example" },
		{ "ping@a.example" },
		{ "unix@a.example" },
		{ "other@a.example" },
		{ "x@sub.old.example" },
		{ "root" },
		{ "old.example" },
		{ "" },
	};
	AUTO(aliases_free) struct aliases aliases = { 0 };
	struct error err;

	assert_ok(aliases_add(&aliases, "first", slice_of(first), &err));
	assert_ok(aliases_add(&aliases, "second", slice_of(second), &err));
	assert_mentions(aliases.complaint.data, "first:12: ");
	for (size_t i = 0; i < COUNT_OF(recipients); i++) {
		struct address mailbox = aliases_resolve(&aliases, slice_of(recipients[i][0]), "+-");

		if (!slice_equal(slice_of(mailbox.text), slice_of(recipients[i][1])))
			fail_msg("%s led to '%s'", recipients[i][0], mailbox.text);
	}
}

/* Followed to its ends, it would take 2^40 steps. */
static void test_a_fan_of_aliases_ends(void **state)
{
	AUTO(aliases_free) struct aliases aliases = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	struct error err;

	for (int i = 0; i < 40; i++)
		buf_printf(&text, "%d@a.example %d@a.example %d@a.example\n", i, i + 1, i + 1);
	assert_ok(aliases_add(&aliases, "fan", buf_slice(&text), &err));
	assert_slice(slice_of(aliases_resolve(&aliases, slice_of("35@a.example"), "+").text), "40@a.example");
	assert_slice(slice_of(aliases_resolve(&aliases, slice_of("0@a.example"), "+").text), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_what_a_recipient_leads_to),
					    cmocka_unit_test(test_a_fan_of_aliases_ends) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
