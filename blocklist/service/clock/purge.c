#include "blocklist/service/clock/purge.h"

#include "blocklist/state/changes/log.h"
#include "blocklist/state/erasures.h"
#include "blocklist/state/listing_array.h"
#include "blocklist/state/outbox.h"

struct purge {
	struct db *db;
	struct purge_record record;
	struct listing_array over;
	uint64_t deleted;
};

/* The record comes first, since it is what keeps a host that was away from bringing them back. */
static int delete_gathered(struct purge *purge, struct error *err)
{
	if (!purge->over.count)
		return 0;
	purge->record.before = purge->record.horizon;
	if (purge_record_write(purge->db, &purge->record, err) < 0 ||
	    listing_array_delete_listings(&purge->over, purge->db, err) < 0)
		return -1;
	purge->deleted += purge->over.count;
	listing_array_clear(&purge->over);
	return 0;
}

static int consider(void *context, const struct listing *listing, struct error *err)
{
	struct purge *purge = context;

	if (store_is_interrupted(db_store(purge->db)))
		return error_code(err, ECANCELED, "the daemon is stopping");

	int fits = listing_is_over(listing, purge->record.horizon) ? listing_array_add(&purge->over, listing, err) : 1;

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
		prune_request(&batch, PRUNE_OVER, now);
	view_release(&view);
	if (purge_record_read(purge->db, &purge->record, err) < 0)
		return -1;
	purge->record.horizon = less_or_zero(now, age);
	if (listings_each(store, NULL, consider, purge, err) < 0 || delete_gathered(purge, err) < 0 ||
	    erasures_forget(store, purge->record.horizon, &batch, err) < 0)
		return -1;
	purge->record.ran_at = now;
	if (purge_record_write(purge->db, &purge->record, err) < 0 || store_write(store, &batch, false, err) < 0)
		return -1;
	view = db_begin_change(purge->db);
	return db_end_change(purge->db, &view, change_log_trim(store, purge->record.horizon, err), err);
}

int purge_run(struct db *db, uint64_t now, uint64_t *deleted_r, struct error *err)
{
	struct purge purge = { db };
	int result = db_is_blank(db) ? 0 : purge_all(&purge, now, err);

	listing_array_free(&purge.over);
	*deleted_r = purge.deleted;
	return result;
}
