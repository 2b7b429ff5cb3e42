#include "blocklist/fleet/parcel.h"

#include "blocklist/lists/amendment.h"

void parcel_free(struct parcel *parcel)
{
	buf_free(&parcel->listings);
	buf_free(&parcel->one);
	parcel->count = 0;
}

void parcel_clear(struct parcel *parcel)
{
	buf_clear(&parcel->listings);
	parcel->count = 0;
}

int parcel_add(void *parcel, const struct listing *listing, struct error *err)
{
	struct parcel *self = parcel;

	buf_clear(&self->one);
	listing_encode(&self->one, listing);
	encode_slice(&self->listings, buf_slice(&self->one));
	if (buf_check(&self->one, err) < 0 || buf_check(&self->listings, err) < 0)
		return -1;
	return ++self->count < PARCEL_SIZE;
}

int parcel_each(const struct parcel *parcel, listing_visitor *visit, void *context, struct error *err)
{
	struct listing listing;

	for (struct decoder in = { buf_slice(&parcel->listings) }; in.rest.len;)
		if (listing_decode(decode_slice(&in), &listing, err) < 0 || visit(context, &listing, err) < 0)
			return -1;
	return 0;
}

static int delete_unless_changed(void *context, const struct listing *listing, struct error *err)
{
	struct amendment *amendment = context;
	AUTO(buf_free) struct buf key = { 0 };
	struct listing last;
	int found = amendment_last(amendment, listing, &last, err);

	if (found <= 0 || last.clock != listing->clock || last.host != listing->host)
		return found < 0 ? -1 : 1;
	listing_row(&key, listing);
	batch_delete(&amendment->batch, FAMILY_LISTINGS, buf_slice(&key));
	return buf_check(&key, err) < 0 ? -1 : 1;
}

int parcel_delete_listings(const struct parcel *parcel, struct db *db, struct error *err)
{
	if (!parcel->count)
		return 0;

	struct view *view = db_begin_change(db);
	struct amendment amendment;
	int result = amendment_begin(&amendment, view, err) < 0 ||
				     parcel_each(parcel, delete_unless_changed, &amendment, err) < 0
			     ? -1
			     : store_write(view->store, &amendment.batch, false, err);

	amendment_free(&amendment);
	return db_end_change(db, &view, result, err);
}
