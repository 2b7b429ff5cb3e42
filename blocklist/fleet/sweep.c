#include "blocklist/fleet/sweep.h"

#include "blocklist/fleet/erasures.h"
#include "blocklist/timekeeper/clock_watch.h"
#include "blocklist/timekeeper/purge.h"

void sweep_free(struct sweep *sweep)
{
	batch_free(&sweep->done);
	json_decref(sweep->erasures);
	*sweep = (struct sweep){ 0 };
}

static int take_request(void *context, const struct cell *cell, struct error *err)
{
	struct sweep *sweep = context;
	enum sweep_kind kind = (uint8_t)cell->key.data[cell->key.len - 1];

	sweep->kind = kind > sweep->kind ? kind : sweep->kind;
	batch_delete(&sweep->done, FAMILY_FLEET, cell->key);
	return 1;
}

int sweep_start(struct sweep *sweep, struct db *db, struct link *link, struct error *err)
{
	struct purge_record purge;

	if (sweep->running)
		return 1;
	if (fleet_cells_each(db_store(db), ROW_SWEEP, take_request, sweep, err) < 0)
		return -1;
	if (!sweep->done.count)
		return 0;
	if (purge_record_read(db, &purge, err) < 0 || erasures_share(db, link, err) < 0 ||
	    erasures_read(db_store(db), &sweep->erasures, err) < 0)
		return -1;
	sweep->over_before = purge.horizon;
	sweep->cursor = (struct place){ "0" };
	sweep->running = true;
	return 1;
}

/* A listing that is dated ahead by another host's clock is offered again by that host, after the cut. */
static int consider(struct sweep *sweep, struct slice record, uint64_t now, struct parcel *unwanted, struct error *err)
{
	struct listing listing;

	if (listing_decode(record, &listing, err) < 0)
		return 0;

	int erased = erasures_cover(sweep->erasures, &listing, err);
	bool over = listing_is_over(&listing, sweep->over_before);
	bool early = sweep->kind >= SWEEP_RETRACT && listing.clock > now + CLOCK_TOLERANCE;

	if (erased < 0)
		return -1;
	sweep->found_over |= over;
	sweep->found_erased |= erased > 0;
	return erased || over || early ? parcel_add(unwanted, &listing, err) : 0;
}

static int finish(struct sweep *sweep, struct db *db, struct link *link, struct error *err)
{
	bool cuts = sweep->kind >= SWEEP_AND_CUT || sweep->found_erased;

	if (((cuts || sweep->found_over) && redis_trim(link, cuts ? 0 : sweep->over_before, err) < 0) ||
	    store_write(db_store(db), &sweep->done, false, err) < 0)
		return -1;
	sweep_free(sweep);
	return 0;
}

int sweep_step(struct sweep *sweep, struct db *db, struct link *link, struct error *err)
{
	AUTO(redis_page_free) struct redis_page page = { 0 };
	AUTO(parcel_free) struct parcel unwanted = { 0 };
	uint64_t now = env_now(db_env(db));

	if (redis_read_newest(link, &sweep->cursor, &page, err) < 0)
		return -1;
	for (size_t i = 0; i < page.count; i++)
		if (consider(sweep, page.records[i], now, &unwanted, err) < 0)
			return -1;
	if (redis_offer(link, &unwanted, OFFER_WITHDRAW, NULL, err) < 0)
		return -1;
	return strcmp(sweep->cursor.id, "0") == 0 ? finish(sweep, db, link, err) : 0;
}
