#include "blocklist/fleet/exchange.h"

#include "base/log.h"

/* Listings as redis_offer() takes them. */
struct parcel {
	struct link *link;
	struct buf listings, one;
	size_t count;
};

static void parcel_free(struct parcel *parcel)
{
	buf_free(&parcel->listings);
	buf_free(&parcel->one);
}

/* Returns 0 when the parcel is full. */
static int pack(void *context, const struct listing *listing, struct error *err)
{
	struct parcel *parcel = context;

	buf_clear(&parcel->one);
	listing_encode(&parcel->one, listing);
	encode_slice(&parcel->listings, buf_slice(&parcel->one));
	if (buf_check(&parcel->one, err) < 0 || buf_check(&parcel->listings, err) < 0)
		return -1;
	return ++parcel->count < REDIS_BATCH;
}

static int pack_and_offer(void *context, const struct listing *listing, struct error *err)
{
	struct parcel *parcel = context;
	int fits = pack(parcel, listing, err);

	if (fits != 0)
		return fits;
	if (redis_offer(parcel->link, buf_slice(&parcel->listings), false, err) < 0)
		return -1;
	buf_clear(&parcel->listings);
	parcel->count = 0;
	return 1;
}

static int offer_all(struct exchange *exchange, struct error *err)
{
	struct parcel parcel = { &exchange->link };
	int result = -1;

	if (listings_each(db_store(exchange->db), NULL, pack_and_offer, &parcel, err) == 0)
		result = redis_offer(parcel.link, buf_slice(&parcel.listings), false, err);
	parcel_free(&parcel);
	return result;
}

static int take_all(struct exchange *exchange, const struct place *joined, struct error *err)
{
	AUTO(redis_page_free) struct redis_page page = { 0 };
	struct place cursor = { "0" };
	int result = 0;

	for (bool last = false; result == 0 && !last;) {
		result = redis_read_newest(&exchange->link, &cursor, &page, err);
		last = strcmp(cursor.id, "0") == 0;
		if (result == 0)
			result = arrivals_apply(exchange->db, page.records, page.count, last ? joined : NULL,
						&exchange->counts, err);
	}
	return result;
}

/* The place is marked first, so that whatever is changed or lost while the host catches up shows in the stream. */
int exchange_catch_up(struct exchange *exchange, struct error *err)
{
	const struct place none = { "" };
	struct place joined;

	log_info("fleet", "catching up in full");
	exchange->catch_ups++;
	if (arrivals_apply(exchange->db, NULL, 0, &none, &exchange->counts, err) < 0 ||
	    redis_join(&exchange->link, &joined, err) < 0 || offer_all(exchange, err) < 0 ||
	    take_all(exchange, &joined, err) < 0)
		return -1;
	exchange->place = joined;
	return 0;
}

/* Returns 1 at the stream's end, 0 if the place has gone, -1 on error. */
static int follow(struct exchange *exchange, struct error *err)
{
	AUTO(redis_page_free) struct redis_page page = { 0 };
	struct place *place = &exchange->place;
	int news;

	do {
		news = redis_read_changes(&exchange->link, place, &page, err);
		if ((news == REDIS_SOME || news == REDIS_MORE) &&
		    arrivals_apply(exchange->db, page.records, page.count, place, &exchange->counts, err) < 0)
			news = -1;
	} while (news == REDIS_MORE);
	return news < 0 ? -1 : news != REDIS_PLACE_GONE;
}

static int clear_from_outbox(struct exchange *exchange, const struct parcel *sent, struct error *err)
{
	struct batch batch = { 0 };
	struct listing listing;
	int result = 0;

	for (struct decoder in = { buf_slice(&sent->listings) }; result == 0 && in.rest.len;)
		result = listing_decode(decode_slice(&in), &listing, err) < 0
				 ? -1
				 : fleet_row_delete(&batch, ROW_OUTBOX, &listing, err);
	if (result == 0 && sent->count)
		result = store_write(db_store(exchange->db), &batch, false, err);
	batch_free(&batch);
	exchange->published += result == 0 ? sent->count : 0;
	return result;
}

/*
 * A change leaves the outbox only once the host's place is past it. If the server then loses the change, it loses
 * that place too, and the host catches up in full.
 */
static int publish_and_follow(struct exchange *exchange, struct parcel *parcel, struct error *err)
{
	if (fleet_rows_each(db_store(exchange->db), ROW_OUTBOX, pack, parcel, err) < 0 ||
	    redis_offer(&exchange->link, buf_slice(&parcel->listings), true, err) < 0)
		return -1;

	int at_end = follow(exchange, err);

	if (at_end <= 0)
		return at_end < 0 ? -1 : exchange_catch_up(exchange, err);
	return clear_from_outbox(exchange, parcel, err) < 0 ? -1 : parcel->count < REDIS_BATCH;
}

int exchange_round(struct exchange *exchange, struct error *err)
{
	struct parcel parcel = { 0 };

	if (place_read(db_store(exchange->db), &exchange->place, err) < 0)
		return -1;

	int result =
		*exchange->place.id ? publish_and_follow(exchange, &parcel, err) : exchange_catch_up(exchange, err);

	parcel_free(&parcel);
	return result;
}
