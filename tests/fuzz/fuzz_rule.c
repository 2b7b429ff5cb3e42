/* The input as an access map's action. What is stored is printable, short, and means what was given. */
#include "blocklist/mail/rule.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buf_free) struct buf stored = { 0 };
	struct rule rule, again;

	if (rule_parse(slice_make(data, size), &rule))
		return 0;
	rule_append(&stored, &rule);
	for (size_t i = 0; i < stored.len; i++)
		if (stored.data[i] < ' ' || stored.data[i] > '~')
			abort();
	if (rule_parse(buf_slice(&stored), &again) || again.action != rule.action || again.is_ok != rule.is_ok ||
	    strcmp(again.code, rule.code) != 0 || again.text.len > REPLY_WORDS_MAX)
		abort();
	if (again.status[0] && again.status[0] != (again.action == ACTION_TEMPFAIL ? '4' : '5'))
		abort();
	return 0;
}
