#include "blocklist/fleet/rows.h"

#include <stdlib.h>

#include "base/units.h"
#include "blocklist/families.h"

static const char place_key[] = { ROW_PLACE, '\0' };

int fleet_cells_each(struct store *store, enum fleet_row row, cell_visitor *visit, void *context, struct error *err)
{
	const char letter = (char)row;

	return cells_each(store, FAMILY_FLEET, &(struct scan_range){ .prefix = slice_make(&letter, 1) }, visit, context,
			  err);
}

static int delete_cell(void *batch, const struct cell *cell, struct error *err)
{
	batch_delete(batch, FAMILY_FLEET, cell->key);
	return 1;
}

int fleet_rows_delete_all(struct store *store, enum fleet_row row, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };

	return fleet_cells_each(store, row, delete_cell, &batch, err) < 0 ? -1 : store_write(store, &batch, false, err);
}

int fleet_numbers_read(struct store *store, enum fleet_row row, uint64_t *numbers_r, size_t count, struct error *err)
{
	const char letter = (char)row;
	AUTO(buf_free) struct buf value = { 0 };
	int found = store_get(store, FAMILY_FLEET, slice_make(&letter, 1), &value, err);
	struct decoder in = { found > 0 ? buf_slice(&value) : slice_of("") };

	for (size_t i = 0; i < count; i++)
		numbers_r[i] = decode_le64(&in);
	return found < 0 ? -1 : 0;
}

int fleet_numbers_write(struct store *store, enum fleet_row row, const uint64_t *numbers, size_t count,
			struct error *err)
{
	const char letter = (char)row;
	AUTO(batch_free) struct batch batch = { 0 };
	AUTO(buf_free) struct buf value = { 0 };

	for (size_t i = 0; i < count; i++)
		encode_le64(&value, numbers[i]);
	batch_put(&batch, FAMILY_FLEET, slice_make(&letter, 1), buf_slice(&value));
	return buf_check(&value, err) < 0 ? -1 : store_write(store, &batch, false, err);
}

void fleet_row_key(struct buf *out, enum fleet_row row, const struct listing *listing)
{
	encode_u8(out, row);
	encode_be64(out, listing->clock);
	encode_be64(out, listing->host);
	listing_row(out, listing);
}

static int change_row(struct batch *batch, enum fleet_row row, const struct listing *listing, bool keep,
		      struct error *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };

	fleet_row_key(&bytes, row, listing);

	size_t key_len = bytes.len;

	listing_encode(&bytes, listing);

	int result = buf_check(&bytes, err);

	if (result == 0 && keep)
		batch_put(batch, FAMILY_FLEET, slice_make(bytes.data, key_len), slice_skip(buf_slice(&bytes), key_len));
	else if (result == 0)
		batch_delete(batch, FAMILY_FLEET, slice_make(bytes.data, key_len));
	return result;
}

int fleet_row_put(struct batch *batch, enum fleet_row row, const struct listing *listing, struct error *err)
{
	return change_row(batch, row, listing, true, err);
}

int fleet_row_delete(struct batch *batch, enum fleet_row row, const struct listing *listing, struct error *err)
{
	return change_row(batch, row, listing, false, err);
}

int fleet_rows_from(struct store *store, enum fleet_row row, struct slice start, listing_visitor *visit, void *context,
		    struct error *err)
{
	const char letter = (char)row;
	const struct scan_range range = { .start = start, .prefix = slice_make(&letter, 1) };

	return listings_scan(store, FAMILY_FLEET, &range, visit, context, err);
}

int fleet_rows_each(struct store *store, enum fleet_row row, listing_visitor *visit, void *context, struct error *err)
{
	return fleet_rows_from(store, row, slice_of(""), visit, context, err);
}

static int count_row(void *count, const struct cell *cell, struct error *err)
{
	++*(uint64_t *)count;
	return 1;
}

int fleet_rows_count(struct store *store, enum fleet_row row, uint64_t *count_r, struct error *err)
{
	*count_r = 0;
	return fleet_cells_each(store, row, count_row, count_r, err);
}

void sweep_request(struct batch *batch, enum sweep_kind kind, uint64_t now)
{
	char key[10] = { ROW_SWEEP, [9] = (char)kind };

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
