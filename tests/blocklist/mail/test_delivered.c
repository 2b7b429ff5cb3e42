#include "blocklist/mail/delivered.h"
#include "tests/support/unit.h"

static const struct {
	const char *text, *from;
	bool is_bounce;
} messages[] = {
	{ "Subject: x\r\nFROM : Ann\r\n <a@x>\r\nFrom: b@x\r\n\r\nHello", "Ann\r\n <a@x>" },
	{ "\xef\xbb\xbf\nFrom b@x Thu Dec 31 10:00:00 2026\nFrom: a@x\n", "a@x" },
	{ "From MAILER-DAEMON Thu Dec 31 10:00:00 2026\nFrom: a@x\n", "a@x", true },
	{ "Return-Path: <>\nFrom: a@x\n", "a@x", true },
	{ "Return-Path: <b@x>\nReturn-Path: <>\nFrom: mailer-daemon@x\n", "mailer-daemon@x" },
	{ "From: Mail System <MAILER-DAEMON@x>\nSent: today\n", "Mail System <MAILER-DAEMON@x>", true },
	{ "Content-Type: Multipart/Report;\n report-type=\"delivery-status\"\nFrom: a@x", "a@x", true },
	{ "Content-Type: multipart/report; report-type=disposition-notification\nFrom: a@x", "a@x" },
	{ "From: a@x\n\nReturn-Path: <>\n", "a@x" },
	{ "Received: by x\nSubject: x\n\nFrom: a@x\n", "" },
	{ "Subject: x\n\nFrom: a@x\n", NULL },
	{ "a@x", NULL },
};

static void test_only_the_header_counts(void **state)
{
	for (size_t i = 0; i < COUNT_OF(messages); i++) {
		struct delivered message = delivered_read(slice_of(messages[i].text));

		assert_int_equal(message.is_message, messages[i].from != NULL);
		assert_int_equal(message.is_bounce, messages[i].is_bounce);
		if (message.is_message)
			assert_slice(message.from, messages[i].from);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_only_the_header_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
