#include "blocklist/mail/header.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice rest = slice_make(data, size);
	struct buf addresses = { 0 };
	size_t before = 0;

	/* Each address has an @, and is made of bytes that were read for it alone. */
	while (header_next_address(&rest, &addresses)) {
		if (addresses.len > size - rest.len || !memchr(addresses.data + before, '@', addresses.len - before))
			abort();
		before = addresses.len;
	}
	if (rest.len || addresses.len != before)
		abort();
	buf_free(&addresses);
	return 0;
}
