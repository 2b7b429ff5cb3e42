/* The readers of DNS servers' and ad blockers' lists. Each is given the whole input. */
#include "tests/fuzz/fuzz.h"
#include "tests/tools/loader/transcript.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const formats[] = { "rpz", "adblock", "dnsmasq", "rbldnsd" };

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		AUTO(buf_free) struct buf words = { 0 };
		struct error err;

		if (transcribe(slice_make(data, size), &(struct feed_options){ formats[i] }, &words, &err) < 0 &&
		    !slice_starts_with_word(slice_of(err.text), "feed:"))
			abort();
	}
	return 0;
}
