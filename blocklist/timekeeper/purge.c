#include "blocklist/timekeeper/purge.h"

#include "blocklist/changes/log.h"
#include "blocklist/fleet/erasures.h"
#include "blocklist/fleet/parcel.h"
#include "blocklist/fleet/rows.h"

struct purge {
	struct db *db;
	struct purge_record record;
	struct parcel over;
	uint64_t deleted;
};

static uint64_t earlier_by(uint64_t time, uint64_t age)
{
	return time > age ? time - age : 0;
}

int purge_record_read(struct db *db, struct purge_record *record_r, struct error *err)
{
	uint64_t latest = earlier_by(env_now(db_env(db)), PURGE_AGE_MIN), numbers[3];

	if (fleet_numbers_read(db_store(db), ROW_PURGE, numbers, COUNT_OF(numbers), err) < 0)
		return -1;
	*record_r = (struct purge_record){ numbers[0], numbers[1] < latest ? numbers[1] : latest,
					   numbers[2] < latest ? numbers[2] : latest };
	return 0;
}

static int save_record(const struct purge *purge, struct error *err)
{
	const uint64_t numbers[] = { purge->record.ran_at, purge->record.horizon, purge->record.before };

	return fleet_numbers_write(db_store(purge->db), ROW_PURGE, numbers, COUNT_OF(numbers), err);
}

bool listing_is_over(const struct listing *listing, uint64_t before)
{
	return listing->clock < before && !listing_in_force(listing, before);
}

/* The record comes first, since it is what keeps a host that was away from bringing them back. */
static int delete_gathered(struct purge *purge, struct error *err)
{
	if (!purge->over.count)
		return 0;
	purge->record.before = purge->record.horizon;
	if (save_record(purge, err) < 0 || parcel_delete_listings(&purge->over, purge->db, err) < 0)
		return -1;
	purge->deleted += purge->over.count;
	parcel_clear(&purge->over);
	return 0;
}

static int consider(void *context, const struct listing *listing, struct error *err)
{
	struct purge *purge = context;

	if (store_is_interrupted(db_store(purge->db)))
		return error_code(err, ECANCELED, "the daemon is stopping");

	int fits = listing_is_over(listing, purge->record.horizon) ? parcel_add(&purge->over, listing, err) : 1;

	if (fits)
		return fits;
	return delete_gathered(purge, err) < 0 ? -1 : 1;
}

static int purge_all(struct purge *purge, uint64_t now, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };
	struct store *store = db_store(purge->db);
	struct view *view = db_view(purge->db);
	uint64_t age = view->config->audit_keep > PURGE_AGE_MIN ? view->config->audit_keep : PURGE_AGE_MIN;

	if (view->config->fleet_url)
		sweep_request(&batch, SWEEP_OVER, now);
	view_release(&view);
	if (purge_record_read(purge->db, &purge->record, err) < 0)
		return -1;
	purge->record.horizon = earlier_by(now, age);
	if (listings_each(store, NULL, consider, purge, err) < 0 || delete_gathered(purge, err) < 0 ||
	    erasures_forget(store, purge->record.horizon, &batch, err) < 0)
		return -1;
	purge->record.ran_at = now;
	if (save_record(purge, err) < 0 || store_write(store, &batch, false, err) < 0)
		return -1;
	view = db_begin_change(purge->db);
	return db_end_change(purge->db, &view, change_log_trim(store, purge->record.horizon, err), err);
}

int purge_run(struct db *db, uint64_t now, uint64_t *deleted_r, struct error *err)
{
	struct purge purge = { db };
	int result = db_is_blank(db) ? 0 : purge_all(&purge, now, err);

	parcel_free(&purge.over);
	*deleted_r = purge.deleted;
	return result;
}
