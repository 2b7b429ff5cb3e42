#include "blocklist/fleet/outbox.h"

#include "base/units.h"

#define UNCONFIRMED_MAX ((size_t)4 * PARCEL_SIZE)
/* Every scan from the beginning reads the deleted rows, until a compaction takes them away. */
#define DELETED_BYTES_MAX MIB

struct scan_state {
	struct outbox *outbox;
	struct parcel parcel;
};

void outbox_free(struct outbox *outbox)
{
	buf_free(&outbox->next_key);
	parcel_free(&outbox->sent);
	*outbox = (struct outbox){ 0 };
}

void outbox_rewind(struct outbox *outbox)
{
	buf_clear(&outbox->next_key);
	parcel_clear(&outbox->sent);
}

static int take(void *context, const struct listing *listing, struct error *err)
{
	struct scan_state *state = context;
	struct buf *key = &state->outbox->next_key;

	buf_clear(key);
	fleet_row_key(key, ROW_OUTBOX, listing);
	buf_append_char(key, '\0');
	if (buf_check(key, err) < 0 || parcel_add(&state->outbox->sent, listing, err) < 0)
		return -1;
	return parcel_add(&state->parcel, listing, err);
}

int outbox_publish(struct outbox *outbox, struct store *store, struct link *link, struct error *err)
{
	struct scan_state state = { outbox };
	bool from_start = !outbox->next_key.len;

	outbox->at_end = outbox->seen_whole = false;
	if (outbox->sent.count >= UNCONFIRMED_MAX)
		return 0;

	int result = fleet_rows_from(store, ROW_OUTBOX, buf_slice(&outbox->next_key), take, &state, err);

	outbox->at_end = state.parcel.count < PARCEL_SIZE;
	outbox->seen_whole = from_start && outbox->at_end;
	if (result == 0)
		result = redis_offer(link, &state.parcel, outbox->at_end ? OFFER_FRESH : OFFER_ALWAYS, NULL, err);
	parcel_free(&state.parcel);
	return result;
}

static int delete_row(void *batch, const struct listing *listing, struct error *err)
{
	return fleet_row_delete(batch, ROW_OUTBOX, listing, err);
}

static uint64_t family_bytes(struct store *store)
{
	struct family_stats stats;

	store_get_stats(store, FAMILY_FLEET, &stats);
	return stats.disk_bytes + stats.memstore_bytes;
}

/* If it fails, as on a full disk, scans are only slower. */
static void shed_deleted_rows(struct outbox *outbox, struct store *store)
{
	struct error ignored;

	if (family_bytes(store) < 2 * outbox->compacted_bytes + DELETED_BYTES_MAX)
		return;
	store_compact(store, FAMILY_FLEET, &ignored);
	outbox->compacted_bytes = family_bytes(store);
}

int outbox_confirm(struct outbox *outbox, struct store *store, uint64_t *published, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };

	if (parcel_each(&outbox->sent, delete_row, &batch, err) < 0 || store_write(store, &batch, false, err) < 0)
		return -1;
	*published += outbox->sent.count;
	parcel_clear(&outbox->sent);
	/* Rows sort by their clocks, so one may have been put before the place that the scan had reached. */
	if (outbox->at_end) {
		shed_deleted_rows(outbox, store);
		outbox_rewind(outbox);
	}
	return outbox->seen_whole;
}
