#include "blocklist/fleet/publisher.h"

#include "base/units.h"

#define UNCONFIRMED_MAX ((size_t)4 * LISTING_ARRAY_SIZE)
/* Every scan from the beginning reads the deleted rows, until a compaction takes them away. */
#define DELETED_BYTES_MAX MIB

struct scan_state {
	struct publisher *publisher;
	struct listing_array listing_array;
};

void publisher_free(struct publisher *publisher)
{
	buf_free(&publisher->next_key);
	listing_array_free(&publisher->sent);
	*publisher = (struct publisher){ 0 };
}

void publisher_rewind(struct publisher *publisher)
{
	buf_clear(&publisher->next_key);
	listing_array_clear(&publisher->sent);
}

static int take(void *context, const struct listing *listing, struct error *err)
{
	struct scan_state *state = context;
	struct buf *key = &state->publisher->next_key;

	buf_clear(key);
	queued_listing_key(key, ROW_OUTBOX, listing);
	buf_append_char(key, '\0');
	if (buf_check(key, err) < 0 || listing_array_add(&state->publisher->sent, listing, err) < 0)
		return -1;
	return listing_array_add(&state->listing_array, listing, err);
}

int publisher_send(struct publisher *publisher, struct store *store, struct link *link, struct error *err)
{
	struct scan_state state = { publisher };
	bool from_start = !publisher->next_key.len;

	publisher->at_end = publisher->seen_whole = false;
	if (publisher->sent.count >= UNCONFIRMED_MAX)
		return 0;

	int result = queued_listings_from(store, ROW_OUTBOX, buf_slice(&publisher->next_key), take, &state, err);

	publisher->at_end = state.listing_array.count < LISTING_ARRAY_SIZE;
	publisher->seen_whole = from_start && publisher->at_end;
	if (result == 0)
		result = redis_offer(link, &state.listing_array, publisher->at_end ? OFFER_FRESH : OFFER_ALWAYS, NULL,
				     err);
	listing_array_free(&state.listing_array);
	return result;
}

static int delete_row(void *batch, const struct listing *listing, struct error *err)
{
	return queued_listing_delete(batch, ROW_OUTBOX, listing, err);
}

/* If it fails, as on a full disk, scans are only slower. */
static void shed_deleted_rows(struct publisher *publisher, struct store *store)
{
	struct error ignored;

	if (store_family_bytes(store, FAMILY_FLEET) < 2 * publisher->compacted_bytes + DELETED_BYTES_MAX)
		return;
	store_compact(store, FAMILY_FLEET, &ignored);
	publisher->compacted_bytes = store_family_bytes(store, FAMILY_FLEET);
}

int publisher_confirm(struct publisher *publisher, struct store *store, uint64_t *published, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };

	if (listing_array_each(&publisher->sent, delete_row, &batch, err) < 0 ||
	    store_write(store, &batch, false, err) < 0)
		return -1;
	*published += publisher->sent.count;
	listing_array_clear(&publisher->sent);
	/* Rows sort by their clocks, so one may have been put before the place that the scan had reached. */
	if (publisher->at_end) {
		shed_deleted_rows(publisher, store);
		publisher_rewind(publisher);
	}
	return publisher->seen_whole;
}
