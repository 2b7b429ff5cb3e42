/* Every feed reader, behind every decompressor. The first byte chooses the options. */
#include "tests/fuzz/fuzz.h"
#include "tests/tools/loader/transcript.h"
#include "tools/input/json_field.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const formats[] = { NULL, "plain", "csv", "tsv", "json", "access", "spamassassin", "hosts" };
	static char *const where[] = { "b=1,x" };
	struct buf words = { 0 };
	struct error err;

	if (!size)
		return 0;
	struct slice feed = slice_make(data + 1, size - 1);
	struct feed_options options = { formats[data[0] % 8], data[0] & 8 ? "a" : NULL, data[0] & 16, data[0] & 32 };

	if (data[0] & 64) {
		options.where = where;
		options.where_count = 1;
	}
	if (data[0] & 128)
		options.column = "a@b";
	/* An error names the file, and so leads to its place. */
	if (transcribe(feed, &options, &words, &err) < 0 && !slice_starts_with_word(slice_of(err.text), "feed:"))
		abort();
	json_field_text(feed, "a.b", &words, &err);
	buf_free(&words);
	return 0;
}
