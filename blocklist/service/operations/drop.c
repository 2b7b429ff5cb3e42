#include "blocklist/service/operations/drop.h"

#include "base/units.h"
#include "blocklist/service/core/transaction.h"
#include "blocklist/state/changes/update_failure.h"
#include "blocklist/state/lists/catalog.h"
#include "blocklist/state/shared.h"

static int note_clock(void *newest, const struct listing *listing, struct error *err)
{
	*(uint64_t *)newest = larger(*(uint64_t *)newest, listing->clock);
	return 1;
}

/* When the list's newest listing was made, as far as it can be read. */
static uint64_t newest_listing(const struct view *view, const char *name)
{
	uint64_t newest = 0;

	listings_each(view->store, name, note_clock, &newest, &(struct error){ 0 });
	return newest;
}

/* The daemon would not start again. */
static int check_triggers(const struct config *config, const char *name, struct error *err)
{
	if (list_is_built_in(slice_of(name)) || config_find_list(config, name))
		return 0;
	for (size_t i = 0; i < config->trigger_count; i++)
		if (strcmp(config->triggers[i].on, name) == 0 || strcmp(config->triggers[i].add, name) == 0)
			return error_code(err, EBUSY, "the trigger %s needs the list %s; first take it out of %s",
					  config->triggers[i].name, name, config->triggers[i].origin);
	return 0;
}

static int begin_drop(void *context, struct transaction *transaction, struct error *err)
{
	const struct request *request = context;
	const struct view *view = transaction->view;
	const char *name = request_string(request, "list");
	struct change_record change =
		transaction_begin(transaction, "drop", slice_of(request->caller.name), slice_of(""));
	const struct list *found = view_require(view, name, err);
	struct list_count count = { 0 };

	if (!found || check_triggers(view->config, name, err) < 0)
		return -1;

	/* Counted without the feed, which may be damaged. */
	const struct list list = { found->settings, found->listing_kinds, found->own, .record = found->record };

	change.entries = found->note.current.entries;
	if (!request_flag(request, "force") && list_count(view, &list, &count, err) < 0)
		return error_hint(err, "to drop the list unread, give --force");
	if (count.listings)
		return error_set(err,
				 "the list %s has %s listing%s made by hand, which no load brings back; save them with "
				 "`bloomgate export %s --by-hand >FILE`, for `bloomgate import listings FILE` to make "
				 "again, and give --force",
				 name, format_count(count.listings).text, count.listings == 1 ? "" : "s", name);
	/* It follows every listing that it deletes, whatever the clocks say. */
	if (view->config->fleet_url)
		change.time = larger(change.time, smaller(newest_listing(view, name), change.time + CLOCK_TOLERANCE));
	if (catalog_begin_drop(&transaction->listing_batch.batch, name, change.time, err) < 0 ||
	    transaction_note(transaction, &change, name, err) < 0 ||
	    (request_flag(request, "fleet") && transaction_share_change(transaction, SHARED_DROP, &change, err) < 0))
		return -1;
	return json_merge(request->reply, json_pack("{ss}", "list", name), err);
}

/* It ends the turn to change. */
static int drop(struct request *request, struct view *view, struct slice name, transaction_plan *plan, void *context,
		struct error *err)
{
	struct db *db = request->service->db;
	struct store *store = db_store(db);
	struct error ignored;
	int result = catalog_finish_drops(store, err) < 0 ? -1 : transaction_in_turn(request, view, plan, context, err);

	/* The feed goes out of force before its exceptions are deleted, or for a moment it would refuse them. */
	view_release(&view);
	if (result == 0)
		result = db_refresh(db, err) < 0 ? -1 : catalog_finish_drops(store, err);
	/* The drop stands even if a full disk keeps these from being written. */
	if (result == 0) {
		store_delete_prefix(store, FAMILY_HITS, slice_make(name.data, name.len + 1), &ignored);
		update_failure_write(store, name.data, slice_of(""), &ignored);
	}
	return db_end_change(db, &view, result, err);
}

static int run_drop(struct request *request, struct error *err)
{
	return drop(request, db_begin_change(request->service->db), request_text(request, "list"), begin_drop, request,
		    err);
}

static int drop_whole(void *change, struct transaction *transaction, struct error *err)
{
	struct change_record *drop = change;

	if (catalog_begin_drop(&transaction->listing_batch.batch, drop->list.data, drop->time, err) < 0)
		return -1;
	return view_find(transaction->view, drop->list.data) ? transaction_note(transaction, drop, drop->list.data, err)
							     : 0;
}

struct sweep {
	struct batch *batch;
	struct buf key;
	uint64_t until;
};

static int delete_if_older(void *context, const struct listing *listing, struct error *err)
{
	struct sweep *sweep = context;

	buf_clear(&sweep->key);
	listing_row(&sweep->key, listing);
	if (listing->clock <= sweep->until)
		batch_delete(sweep->batch, FAMILY_LISTINGS, buf_slice(&sweep->key));
	return buf_check(&sweep->key, err) < 0 ? -1 : 1;
}

static int drop_older(void *change, struct transaction *transaction, struct error *err)
{
	struct change_record *drop = change;
	struct listing_batch *listing_batch = &transaction->listing_batch;
	struct sweep sweep = { &listing_batch->batch, .until = drop->time };
	struct store *store = transaction->view->store;
	int result = listings_each(store, drop->list.data, delete_if_older, &sweep, err);
	struct catalog_record *record =
		result < 0 ? NULL : catalog_fetch(&listing_batch->catalog, store, drop->list.data, err);

	buf_free(&sweep.key);
	if (!record)
		return -1;
	record->dropped_at = drop->time;
	record->paused_until = 0;
	record->exists |= check_triggers(transaction->view->config, drop->list.data, err) < 0;
	return catalog_put(&listing_batch->batch, record, err) < 0
		       ? -1
		       : transaction_note(transaction, drop, drop->list.data, err);
}

int drop_as_other_did(struct db *db, const json_t *record, struct error *err)
{
	struct change_record change = shared_change(record, "drop");
	struct request request = { &(struct service){ db } };
	struct view *view = db_begin_change(db);
	const struct catalog_record *known = catalog_find(&view->catalog, change.list.data);
	const struct list *list = view_find(view, change.list.data);
	bool has_newer_feed = list && list->note.current.loaded_at > change.time;

	if (known && known->dropped_at >= change.time)
		return db_end_change(db, &view, 0, err);
	/* A list that a trigger of this host needs is only emptied. */
	if (!has_newer_feed && newest_listing(view, change.list.data) <= change.time &&
	    check_triggers(view->config, change.list.data, err) == 0)
		return drop(&request, view, change.list, drop_whole, &change, err);

	bool failed = (!has_newer_feed &&
		       (catalog_drop_feed(view->store, change.list.data, err) < 0 || db_refresh(db, err) < 0)) ||
		      transaction_in_turn(&request, view, drop_older, &change, err) < 0;

	return db_end_change(db, &view, -failed, err);
}

const struct request_type drop_request = {
	"drop",
	RIGHT_OWNER,
	COST_CHANGE,
	RESULT_OBJECT,
	PARAMETERS({ "list", TYPE_LIST, .required = true }, { "force", TYPE_FLAG }, { "fleet", TYPE_FLAG }),
	run_drop,
};
