#include "blocklist/state/outbox.h"

#include <stdlib.h>

#include "base/coding.h"
#include "base/units.h"

static const char place_key[] = { ROW_PLACE, '\0' };

void queued_listing_key(struct buf *out, enum bookkeeping_row row, const struct listing *listing)
{
	encode_u8(out, row);
	encode_be64(out, listing->clock);
	encode_be64(out, listing->host);
	listing_row(out, listing);
}

static int change_row(struct batch *batch, enum bookkeeping_row row, const struct listing *listing, bool keep,
		      struct error *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };

	queued_listing_key(&bytes, row, listing);

	size_t key_len = bytes.len;

	listing_encode(&bytes, listing);

	int result = buf_check(&bytes, err);

	if (result == 0 && keep)
		batch_put(batch, FAMILY_FLEET, slice_make(bytes.data, key_len), slice_skip(buf_slice(&bytes), key_len));
	else if (result == 0)
		batch_delete(batch, FAMILY_FLEET, slice_make(bytes.data, key_len));
	return result;
}

int queued_listing_put(struct batch *batch, enum bookkeeping_row row, const struct listing *listing, struct error *err)
{
	return change_row(batch, row, listing, true, err);
}

int queued_listing_delete(struct batch *batch, enum bookkeeping_row row, const struct listing *listing,
			  struct error *err)
{
	return change_row(batch, row, listing, false, err);
}

int queued_listings_from(struct store *store, enum bookkeeping_row row, struct slice start, listing_visitor *visit,
			 void *context, struct error *err)
{
	const char letter = (char)row;
	const struct scan_range range = { .start = start, .prefix = slice_make(&letter, 1) };

	return listings_scan(store, FAMILY_FLEET, &range, visit, context, err);
}

int queued_listings_each(struct store *store, enum bookkeeping_row row, listing_visitor *visit, void *context,
			 struct error *err)
{
	return queued_listings_from(store, row, slice_of(""), visit, context, err);
}

static int count_row(void *count, const struct cell *cell, struct error *err)
{
	++*(uint64_t *)count;
	return 1;
}

int queued_listings_count(struct store *store, enum bookkeeping_row row, uint64_t *count_r, struct error *err)
{
	*count_r = 0;
	return bookkeeping_each(store, row, count_row, count_r, err);
}

void prune_request(struct batch *batch, enum prune_kind kind, uint64_t now)
{
	char key[10] = { ROW_PRUNE, [9] = (char)kind };

	save_be64(key + 1, now);
	batch_put(batch, FAMILY_FLEET, slice_make(key, sizeof(key)), slice_of(""));
}

uint64_t place_time(const struct place *place)
{
	return strtoull(place->id, NULL, 10) * MILLISECOND;
}

int place_read(struct store *store, struct place *place_r, struct error *err)
{
	AUTO(buf_free) struct buf value = { 0 };
	int found = store_get(store, FAMILY_FLEET, slice_of(place_key), &value, err);
	struct decoder in = { buf_slice(&value) };

	*place_r = (struct place){ "" };
	if (found > 0 && decode_le64(&in) == store_id(store))
		slice_copy(in.rest, place_r->id, sizeof(place_r->id));
	return found < 0 ? -1 : 0;
}

void place_put(struct batch *batch, const struct store *store, const struct place *place)
{
	char value[8 + sizeof(place->id)];

	save_le64(value, store_id(store));
	memcpy(value + 8, place->id, sizeof(place->id));
	batch_put(batch, FAMILY_FLEET, slice_of(place_key), slice_make(value, 8 + strlen(place->id)));
}

int place_give_up(struct batch *batch, struct store *store, struct error *err)
{
	struct place place;

	if (place_read(store, &place, err) < 0)
		return -1;
	if (*place.id)
		batch_delete(batch, FAMILY_FLEET, slice_of(place_key));
	return 0;
}
