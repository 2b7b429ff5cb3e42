/* The readers of Postfix's tables and of lists with networks, patterns and actions. The first byte chooses the options.
 */
#include "blocklist/mail/role.h"
#include "tests/fuzz/fuzz.h"
#include "tests/tools/loader/transcript.h"
#include "tools/import/postconf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const formats[] = { "hash", "pcre", "regexp", "cidr", "access", "plain", "export", NULL };
	static const unsigned roles[] = { ROLE_ENVELOPE, ROLE_CLIENT, ROLE_HELO, ROLE_RECIPIENT };
	struct buf words = { 0 };
	struct error err;

	if (!size)
		return 0;
	struct slice table = slice_make(data + 1, size - 1), word;
	struct feed_options options = { .format = formats[data[0] % 8],
					.roles = data[0] & 128 ? ROLE_LOGIN : roles[data[0] / 8 % 4],
					.is_map = data[0] & 32,
					.no_subdomains = data[0] & 64 };

	if (transcribe(table, &options, &words, &err) < 0 && !slice_starts_with_word(slice_of(err.text), "feed:"))
		abort();
	while (postconf_next_word(&table, &word))
		if (word.data + word.len != table.data)
			abort();
	buf_free(&words);
	return 0;
}
