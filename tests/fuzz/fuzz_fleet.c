/* Records from the fleet's server, and its URL. */
#include "blocklist/config/fleet_url.h"
#include "blocklist/state/lists/listing_batch.h"
#include "tests/fuzz/fuzz.h"

static void try_record(struct slice record)
{
	struct config config = { 0 };
	const struct view view = { .config = &config };
	struct listing_batch listing_batch = { .view = &view };
	struct listing listing, again;
	struct buf encoded = { 0 };
	struct error err;

	if (listing_decode(record, &listing, &err) < 0)
		return;
	listing_encode(&encoded, &listing);
	if (listing_decode(buf_slice(&encoded), &again, &err) < 0 || listing_supersedes(&listing, &again) ||
	    !slice_equal(listing.entry, again.entry) || !slice_equal(listing.reason, again.reason))
		abort();
	listing.host |= 1; /* one with no host is checked against the store, and there is none here */
	/* A name with a NUL in it would pass for another list's rows. */
	if (listing_batch_validate(&listing_batch, &listing, &err) == 0 &&
	    (listing.list.len > LIST_NAME_MAX || memchr(listing.list.data, '\0', listing.list.len)))
		abort();
	listing_batch_free(&listing_batch);
	buf_free(&encoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fleet_url url;
	struct error err;
	char text[4096];

	try_record(slice_make(data, size));
	slice_copy(slice_make(data, size), text, sizeof(text));
	fleet_url_parse(text, &url, &err);
	return 0;
}
