/* The input as a file of aliases, each of whose words is then a recipient. */
#include "blocklist/mail/aliases.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(aliases_free) struct aliases aliases = { 0 };
	struct slice rest = slice_make(data, size), word;
	struct error err;

	for (int twice = 0; twice < 2; twice++)
		if (aliases_add(&aliases, "virtual", rest, &err) < 0)
			abort();
	for (int words = 0; words < 20 && slice_next_word(&rest, " \n,", &word); words++) {
		struct address mailbox = aliases_resolve(&aliases, word, "+-");

		if (mailbox.text[0] && !strchr(mailbox.text, '@'))
			abort();
	}
	return 0;
}
