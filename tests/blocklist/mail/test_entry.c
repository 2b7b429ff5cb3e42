#include "blocklist/mail/entry.h"
#include "blocklist/mail/wide.h"
#include "tests/support/unit.h"

static const struct {
	const char *written, *spelt;
	enum entry_kind kind;
} entries[] = {
	{ "Ann@Spam.Example.", "ann@spam.example", ENTRY_ADDRESS },
	{ " <ann@spam.example>\t", "ann@spam.example", ENTRY_ADDRESS },
	{ "Lee, Ann <ann@spam.example>", "ann@spam.example", ENTRY_ADDRESS },
	{ "\"bob@x.example, <b>\" <ann@spam.example>", "ann@spam.example", ENTRY_ADDRESS },
	{ "ann@spam.example <ann@spam.example>", "ann@spam.example", ENTRY_ADDRESS },
	{ "MAILTO:ann@spam.example?subject=hello", "ann@spam.example", ENTRY_ADDRESS },
	{ "<mailto:ann@spam.example>", "ann@spam.example", ENTRY_ADDRESS },
	{ "\"ann\"@spam.example (Ann)", "ann@spam.example", ENTRY_ADDRESS },
	{ "\"ann@spam.example\"", "ann@spam.example", ENTRY_ADDRESS },
	{ "<@a.example,@b.example:ann@spam.example>", "ann@spam.example", ENTRY_ADDRESS },
	{ "<< ann @ spam.example >>", "ann@spam.example", ENTRY_ADDRESS },
	{ "\"Two Words\"@spam.example", "\"two words\"@spam.example", ENTRY_ADDRESS },
	{ "\"a\\\"b\"@spam.example", "\"a\\\"b\"@spam.example", ENTRY_ADDRESS },
	{ "\"*\"@spam.example", "\"*\"@spam.example", ENTRY_ADDRESS },
	{ "o'neil..jr.@spam.example", "o'neil..jr.@spam.example", ENTRY_ADDRESS },
	{ "bounce+42@spam.example", "bounce+42@spam.example", ENTRY_ADDRESS },
	{ "prvs=0123abcdef=ann@spam.example", "prvs=0123abcdef=ann@spam.example", ENTRY_ADDRESS },
	{ "Big.Prize+A.b@GoogleMail.com", "bigprize+ab@gmail.com", ENTRY_ADDRESS },
	{ "big.prize@mail.gmail.com", "big.prize@mail.gmail.com", ENTRY_ADDRESS },
	{ "RENE\xcc\x81@MÜNCHEN.example", "rené@xn--mnchen-3ya.example", ENTRY_ADDRESS },
	{ "ΟΔΟΣ@spam.example", "οδος@spam.example", ENTRY_ADDRESS },
	{ "οδοσ@spam.example", "οδος@spam.example", ENTRY_ADDRESS },
	{ "Straße@faß.example", "straße@xn--fa-hia.example", ENTRY_ADDRESS },
	{ "root@localhost", "root@localhost", ENTRY_ADDRESS },
	{ "@Spam.example", "@spam.example", ENTRY_AT_DOMAIN },
	{ "*@spam.example", "@spam.example", ENTRY_AT_DOMAIN },
	{ "Spam.Example.", "spam.example", ENTRY_DOMAIN },
	{ "bücher。example", "xn--bcher-kva.example", ENTRY_DOMAIN },
	{ "_a.b-.163.example", "_a.b-.163.example", ENTRY_DOMAIN },
	{ "xyz", "xyz", ENTRY_DOMAIN },
	{ ".xyz", ".xyz", ENTRY_SUBDOMAINS },
	{ "*.spam.example", ".spam.example", ENTRY_SUBDOMAINS },
	{ "*@*.spam.example", ".spam.example", ENTRY_SUBDOMAINS },
	{ "Lottery@", "lottery@", ENTRY_LOCAL },
	{ "lottery@*", "lottery@", ENTRY_LOCAL },
};

static void test_each_entry_has_one_spelling(void **state)
{
	struct entry entry;

	for (size_t i = 0; i < COUNT_OF(entries); i++) {
		const char *const forms[] = { entries[i].written, entries[i].spelt };

		for (size_t j = 0; j < COUNT_OF(forms); j++) {
			const char *cause = entry_parse(slice_of(forms[j]), &entry);

			if (cause)
				fail_msg("%s: %s", forms[j], cause);
			assert_string_equal(entry.text, entries[i].spelt);
			assert_int_equal(entry.len, strlen(entries[i].spelt));
			assert_int_equal(entry.kind, entries[i].kind);
		}
	}
}

static const struct {
	const char *written, *cause;
} mistakes[] = {
	{ " ", "empty" },
	{ "<>", "null sender" },
	{ "<html>", "brackets" },
	{ "192.0.2.1", "IP address" },
	{ "192.0.2", "IP address" },
	{ "192.0.2.0/24", "IP address" },
	{ "2001:db8::1", "IP address" },
	{ "IPv6:2001:db8::1", "IP address" },
	{ "ann@[192.0.2.1]", "IP address" },
	{ "@192.0.2.1", "IP address" },
	{ "*", "wildcard" },
	{ "*@*", "wildcard" },
	{ "spam*@spam.example", "wildcard" },
	{ "an?@spam.example", "wildcard" },
	{ "ann@*.spam.example", "wildcard" },
	{ "*spam.example", "wildcard" },
	{ "Blocked senders", "several words" },
	{ "Updated. Today", "several words" },
	{ "lottery@ REJECT", "several words" },
	{ "Ann ann@spam.example", "several words" },
	{ "<ann@spam.example> spam", "several words" },
	{ "not@an@address@", "more than one @" },
	{ "@ann@spam.example", "more than one @" },
	{ "ann@a.example, Bob <bob@b.example>", "more than one @" },
	{ "<ann@a.example> <bob@b.example>", "more than one @" },
	{ "<ann@spam.example", "partner" },
	{ "\"ann@spam.example", "partner" },
	{ "From:ann@spam.example", "punctuation" },
	{ "ann,bob@spam.example", "punctuation" },
	{ "https://spam.example/", "punctuation" },
	{ "mailto:a%2Bb@spam.example", "escapes" },
	{ "93942e96f5acd83e2e047ad8fe03114d", "digest" },
	{ "93942e96f5acd83e2e047ad8fe03114d.", "digest" },
	{ "spam..example", "part missing" },
	{ "@", "part missing" },
	{ "spam.example/path", "character" },
	{ "-----", "no letter" },
	{ "\"\"@spam.example", "no local part" },
	{ "...@gmail.com", "no local part" },
	{ "ren\xe9@spam.example", "UTF-8" },
	{ "b\xfc"
	  "cher.example",
	  "international" },
	{ "a\x1b@spam.example", "control" },
	{ "a\xe2\x80\x8b@spam.example", "invisible" },
	{ "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaz.example", "too long" },
};

static void test_each_mistake_has_its_cause(void **state)
{
	struct entry entry;

	for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
		const char *cause = entry_parse(slice_of(mistakes[i].written), &entry);

		if (!cause || !strstr(cause, mistakes[i].cause))
			fail_msg("%s: %s", mistakes[i].written, cause ? cause : entry.text);
	}
}

static const struct {
	const char *entry, *blocks;
} widths[] = {
	{ "gmail.com", "provider" },
	{ "@Outlook.com", "provider" },
	{ ".com", ".com, .net" },
	{ "xyz", "public suffix" },
	{ "com.ar", "public suffix" },
	{ "anything.ck", "public suffix" },
	{ "公司.cn", "public suffix" },
	{ "mail.ours.example", "protected" },
	{ "@mail.ours.example", "protected" },
	{ "ours.example", "protected" },
	{ ".ours.example", "protected" },
	{ "bücher.test", "protected" },
	{ "@ours.example" },
	{ "old.mail.ours.example" },
	{ "ann@gmail.com" },
	{ ".gmail.com" },
	{ ".xyz" },
	{ ".com.ar" },
	{ "www.ck" },
	{ "blogspot.com" },
	{ "spam.com" },
	{ "info@" },
};

static void test_wide_entries_and_their_digests(void **state)
{
	char ours[] = "mail.ours.example", international[] = "xn--bcher-kva.test";
	char *const protect[] = { ours, international };
	struct wide_guard *guard;
	struct entry entry;
	struct error err;
	struct key128 key;

	assert_ok(wide_guard_create(protect, COUNT_OF(protect), &guard, &err));
	for (size_t i = 0; i < COUNT_OF(widths); i++) {
		const char *wanted = widths[i].blocks;

		require(!entry_parse(slice_of(widths[i].entry), &entry));

		const char *got = wide_guard_entry(guard, &entry);
		struct slice text = entry_slice(&entry);

		if (!strstr(got ? got : "not wide", wanted ? wanted : "not wide"))
			fail_msg("%s: %s", widths[i].entry, got ? got : "not wide");
		/* No table could hold the digest of every suffix, so those are passed over when mail is checked. */
		for (enum digest_kind kind = 0; kind < DIGEST_KINDS && !domain_is_public_suffix(text); kind++) {
			assert_ok(digest_many(kind, &text, 1, &key, &err));
			assert_ptr_equal(wide_guard_digest(guard, kind, key), got);
		}
	}
	wide_guard_destroy(&guard);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_entry_has_one_spelling),
		cmocka_unit_test(test_each_mistake_has_its_cause),
		cmocka_unit_test(test_wide_entries_and_their_digests),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
