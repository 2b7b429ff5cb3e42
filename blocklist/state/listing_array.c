#include "blocklist/state/listing_array.h"

#include "blocklist/state/lists/listing_batch.h"

void listing_array_free(struct listing_array *listing_array)
{
	buf_free(&listing_array->listings);
	buf_free(&listing_array->one);
	listing_array->count = 0;
}

void listing_array_clear(struct listing_array *listing_array)
{
	buf_clear(&listing_array->listings);
	listing_array->count = 0;
}

int listing_array_add(void *listing_array, const struct listing *listing, struct error *err)
{
	struct listing_array *self = listing_array;

	buf_clear(&self->one);
	listing_encode(&self->one, listing);
	encode_slice(&self->listings, buf_slice(&self->one));
	if (buf_check(&self->one, err) < 0 || buf_check(&self->listings, err) < 0)
		return -1;
	return ++self->count < LISTING_ARRAY_SIZE;
}

int listing_array_each(const struct listing_array *listing_array, listing_visitor *visit, void *context,
		       struct error *err)
{
	struct listing listing;

	for (struct decoder in = { buf_slice(&listing_array->listings) }; in.rest.len;)
		if (listing_decode(decode_slice(&in), &listing, err) < 0 || visit(context, &listing, err) < 0)
			return -1;
	return 0;
}

static int delete_unless_changed(void *context, const struct listing *listing, struct error *err)
{
	struct listing_batch *listing_batch = context;
	AUTO(buf_free) struct buf key = { 0 };
	struct listing last;
	int found = listing_batch_last(listing_batch, listing, &last, err);

	if (found <= 0 || last.clock != listing->clock || last.host != listing->host)
		return found < 0 ? -1 : 1;
	listing_row(&key, listing);
	batch_delete(&listing_batch->batch, FAMILY_LISTINGS, buf_slice(&key));
	return buf_check(&key, err) < 0 ? -1 : 1;
}

int listing_array_delete_listings(const struct listing_array *listing_array, struct db *db, struct error *err)
{
	if (!listing_array->count)
		return 0;

	struct view *view = db_begin_change(db);
	struct listing_batch listing_batch;
	int result = listing_batch_begin(&listing_batch, view, err) < 0 ||
				     listing_array_each(listing_array, delete_unless_changed, &listing_batch, err) < 0
			     ? -1
			     : store_write(view->store, &listing_batch.batch, false, err);

	listing_batch_free(&listing_batch);
	return db_end_change(db, &view, result, err);
}
