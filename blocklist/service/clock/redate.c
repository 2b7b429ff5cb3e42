#include "blocklist/service/clock/redate.h"

#include "base/log.h"
#include "blocklist/state/changes/log.h"
#include "blocklist/state/hosts.h"
#include "blocklist/state/listing_array.h"
#include "blocklist/state/lists/listing_batch.h"
#include "blocklist/state/outbox.h"
#include "blocklist/state/shared.h"

struct redating {
	struct db *db;
	struct clock_jump wrong;
	uint64_t now, horizon; /* a date past the horizon is wrong */
	struct listing_array early;
	struct listing_batch listing_batch;
	uint64_t least; /* the earliest date at which the listing in hand outranks its older versions */
	uint64_t count;
};

/* Where it is in doubt, the earlier date is taken, so that changes made since on other hosts win. */
static uint64_t true_date(const struct redating *redating, uint64_t date)
{
	const struct clock_jump *wrong = &redating->wrong;
	uint64_t moved = wrong->from + (wrong->to && date > wrong->to ? date - wrong->to : 0);

	return moved && moved < redating->now ? moved : redating->now;
}

static int outrank(void *context, const struct listing *version, struct error *err)
{
	struct redating *redating = context;

	if (version->clock <= redating->horizon && version->clock >= redating->least)
		redating->least = version->clock + 1;
	return 1;
}

static int redate_listing(void *context, const struct listing *early, struct error *err)
{
	struct redating *redating = context;
	struct listing_batch *listing_batch = &redating->listing_batch;
	struct listing listing = *early, last;
	char name[LIST_NAME_MAX + 1];
	int found = listing_batch_last(listing_batch, early, &last, err);

	/* One that has been overruled since, by a date just after its own, is met in the next pass. */
	if (found <= 0 || last.clock != early->clock || last.host != early->host)
		return found < 0 ? -1 : 1;
	slice_copy(early->list, name, sizeof(name));

	const struct catalog_record *record = catalog_find(&listing_batch->catalog, name);

	redating->least = record && record->dropped_at <= redating->horizon ? record->dropped_at + 1 : 0;
	if (listing_versions(listing_batch->view->store, early, outrank, redating, err) < 0)
		return -1;
	listing.clock = true_date(redating, early->clock);
	listing.clock = listing.clock > redating->least ? listing.clock : redating->least;
	if (listing.expires > early->clock)
		listing.expires -= early->clock - listing.clock;
	if (listing_batch_put(listing_batch, &listing, err) < 0)
		return -1;
	return 1;
}

static int withdraw(void *batch, const struct listing *listing, struct error *err)
{
	return queued_listing_delete(batch, ROW_OUTBOX, listing, err) < 0 ? -1 : 1;
}

static int outbox_each_early(struct store *store, uint64_t horizon, listing_visitor *visit, void *context,
			     struct error *err)
{
	char start[9] = { ROW_OUTBOX };

	save_be64(start + 1, horizon + 1);
	return queued_listings_from(store, ROW_OUTBOX, slice_make(start, sizeof(start)), visit, context, err);
}

struct drop_search {
	const struct catalog_record *record;
	uint64_t horizon, earlier;
	bool is_past_drop;
};

static int find_earlier_change(void *context, const struct change_record *change, struct error *err)
{
	struct drop_search *search = context;

	if (!slice_equal(change->list, slice_of(search->record->name)))
		return 1;
	if (search->is_past_drop && change->time <= search->horizon)
		search->earlier = change->time;
	search->is_past_drop |= change->time == search->record->dropped_at;
	return !search->earlier;
}

/* A jump is dated only to a moment, and a drop must still follow the changes that it deleted. */
static int redate_drops(struct redating *redating, struct error *err)
{
	const struct catalog *catalog = &redating->listing_batch.catalog;

	for (struct catalog_record *record = catalog->records; record && record < catalog->records + catalog->count;
	     record++) {
		struct drop_search search = { record, redating->horizon };

		if (record->dropped_at <= redating->horizon)
			continue;
		change_log_each(db_store(redating->db), UINT64_MAX, find_earlier_change, &search, &(struct error){ 0 });
		record->dropped_at = larger(true_date(redating, record->dropped_at), search.earlier);
		if (catalog_put(&redating->listing_batch.batch, record, err) < 0)
			return -1;
	}
	return 0;
}

/* Other hosts hold a drop or an erasure until its date, so it gets the true one. */
static int redate_shared(void *context, json_t *record, struct error *err)
{
	struct redating *redating = context;
	struct store *store = db_store(redating->db);
	uint64_t at = json_get_count(record, "at");

	if (at <= redating->horizon || host_id_parse(json_get_text(record, "host")) != store_id(store))
		return 0;

	const struct catalog_record *list = catalog_find(&redating->listing_batch.catalog, shared_name(record).data);

	return shared_make(store, &redating->listing_batch.batch, "", json_get_text(record, "key"),
			   list && list->dropped_at ? list->dropped_at : true_date(redating, at), json_copy(record),
			   err);
}

/* The prune takes the old dates off the server, and the catch-up after it brings the new ones to every host. */
static int redate_gathered(struct redating *redating, struct error *err)
{
	struct listing_batch *listing_batch = &redating->listing_batch;
	struct view *view = db_begin_change(redating->db);
	int result = 0;

	if (listing_batch_begin_with_catalog(listing_batch, view, err) < 0 || redate_drops(redating, err) < 0 ||
	    shared_each(view->store, ROW_SHARED, SHARED_DROP, redate_shared, redating, NULL, err) < 0 ||
	    shared_each(view->store, ROW_SHARED, SHARED_ERASE, redate_shared, redating, NULL, err) < 0 ||
	    outbox_each_early(view->store, redating->horizon, withdraw, &listing_batch->batch, err) < 0 ||
	    listing_array_each(&redating->early, redate_listing, redating, err) < 0)
		result = -1;
	if (result == 0 && listing_batch->batch.count) {
		prune_request(&listing_batch->batch, PRUNE_RETRACT, env_now(view->env));
		result = listing_batch_write(listing_batch, true, err);
	}
	listing_batch_free(listing_batch);
	redating->count += redating->early.count;
	listing_array_clear(&redating->early);
	return db_end_change(redating->db, &view, result, err);
}

static int consider(void *context, const struct listing *listing, struct error *err)
{
	struct redating *redating = context;

	if (store_is_interrupted(db_store(redating->db)))
		return error_code(err, ECANCELED, "the daemon is stopping");

	int fits = listing->clock > redating->horizon ? listing_array_add(&redating->early, listing, err) : 1;

	if (fits)
		return fits;
	return redate_gathered(redating, err) < 0 ? -1 : 1;
}

int redate_run(struct db *db, struct clock_jump wrong, struct error *err)
{
	uint64_t now = env_now(db_env(db));
	struct redating redating = { db, wrong, now, now + CLOCK_TOLERANCE + MINUTE };
	int result =
		listings_each(db_store(db), NULL, consider, &redating, err) < 0 ? -1 : redate_gathered(&redating, err);

	listing_array_free(&redating.early);
	if (result == 0 && redating.count)
		log_warning("clock", "%s listings were made while the clock was ahead, and now have their true dates",
			    format_count(redating.count).text);
	return result < 0 ? -1 : redating.count > 0;
}

static int note_found(void *found, const struct listing *listing, struct error *err)
{
	*(bool *)found = true;
	return 0;
}

int redate_is_needed(struct db *db, struct error *err)
{
	AUTO(catalog_free) struct catalog catalog = { 0 };
	uint64_t horizon = env_now(db_env(db)) + CLOCK_TOLERANCE;
	bool found = false;

	if (catalog_read(db_store(db), &catalog, err) < 0 ||
	    outbox_each_early(db_store(db), horizon, note_found, &found, err) < 0)
		return -1;
	for (size_t i = 0; i < catalog.count; i++)
		found |= catalog.records[i].dropped_at > horizon;
	return found;
}
