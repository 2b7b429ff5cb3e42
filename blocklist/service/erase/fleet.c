#include "blocklist/service/erase/fleet.h"

#include "base/log.h"
#include "base/words.h"
#include "blocklist/mail/person.h"
#include "blocklist/service/erase/lists.h"
#include "blocklist/state/shared.h"

struct deletion {
	struct batch *batch;
	const struct erasures *erasures;
	enum bookkeeping_row row;
};

static int clear_row(void *context, const struct listing *queued, struct error *err)
{
	AUTO(buf_free) struct buf redaction = { 0 };
	struct deletion *deletion = context;
	struct listing listing = *queued;
	int erased = erasures_cover(deletion->erasures, &listing, err);

	if (erased)
		return erased < 0 || queued_listing_delete(deletion->batch, deletion->row, &listing, err) < 0 ? -1 : 1;

	int redacted = erasures_redact(deletion->erasures, &listing, &redaction, err);

	return redacted < 0 || (redacted && queued_listing_put(deletion->batch, deletion->row, &listing, err) < 0) ? -1
														   : 1;
}

/* Takes what the erasures cover out of the outbox and the held listings, and out of their files. */
static int clear_rows(struct store *store, const struct erasures *erasures, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };
	struct deletion outbox = { &batch, erasures, ROW_OUTBOX }, held = { &batch, erasures, ROW_HELD };

	if (queued_listings_each(store, ROW_OUTBOX, clear_row, &outbox, err) < 0 ||
	    queued_listings_each(store, ROW_HELD, clear_row, &held, err) < 0 ||
	    store_write(store, &batch, false, err) < 0)
		return -1;
	return store_compact(store, FAMILY_FLEET, err);
}

static int ask_for_prune(struct db *db, enum prune_kind kind, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };

	prune_request(&batch, kind, env_now(db_env(db)));
	return store_write(db_store(db), &batch, true, err);
}

/* It is remembered first, so that the server cannot bring the address back meanwhile. */
int erase_on_every_host(struct db *db, struct slice address, json_t *reply, struct error *err)
{
	AUTO(erasures_free) struct erasures erasure = { 0 };
	struct entry entry;

	if (erasures_init(db, &erasure, err) < 0 ||
	    erasures_add(&erasure, entry_parse(address, &entry) ? address : entry_slice(&entry), env_now(db_env(db)),
			 err) < 0 ||
	    (erasure.config->fleet_url && erasures_remember(db_store(db), &erasure, err) < 0) ||
	    erase_from_lists(db, address, UINT64_MAX, reply, err) < 0 || clear_rows(db_store(db), &erasure, err) < 0)
		return -1;
	return erasure.config->fleet_url ? ask_for_prune(db, PRUNE_AND_CUT, err) : 0;
}

struct search_state {
	const struct erasures *erasures;
	json_t *addresses; /* with the time of each one's erasure */
};

static int note_if_erased(struct search_state *search, struct slice text, struct error *err)
{
	struct erasure found;

	if (erasures_find(search->erasures, text, 0, &found, err) < 0)
		return -1;
	if (found.time &&
	    json_object_set_new_nocheck(search->addresses, found.address, json_integer((json_int_t)found.time)) < 0)
		return error_no_memory(err);
	return 0;
}

/* In a reason or an author's name. */
static int note_mentions(struct search_state *search, struct slice text, struct error *err)
{
	struct entry entry;

	for (size_t at = 0; person_next_candidate(text, &at, &entry);)
		if (note_if_erased(search, entry_slice(&entry), err) < 0)
			return -1;
	return 0;
}

static int search_listing(void *search, const struct listing *listing, struct error *err)
{
	if (note_if_erased(search, listing->entry, err) < 0 || note_if_erased(search, listing->scope, err) < 0 ||
	    note_mentions(search, listing->reason, err) < 0 || note_mentions(search, listing->author, err) < 0)
		return -1;

	struct listing covered;

	for (struct slice rest = listing->covered; listing_next_covered(&rest, &covered);)
		if (note_mentions(search, covered.reason, err) < 0 || note_mentions(search, covered.author, err) < 0)
			return -1;
	return 1;
}

static int search_shared(void *search, json_t *record, struct error *err)
{
	return note_mentions(search, json_get_text(record, "reason"), err);
}

static int search_item(void *search, const struct bulk_item *item, struct error *err)
{
	return note_if_erased(search, before_first(item->text, '\t'), err);
}

static int find_addresses(struct db *db, struct search_state *search, struct error *err)
{
	AUTO(view_release) struct view *view = db_view(db);
	struct error damage = { 0 };
	const atomic_bool never = false;

	if (listings_scan(view->store, FAMILY_LISTINGS, &(struct scan_range){ .all_versions = true, .damage = &damage },
			  search_listing, search, err) < 0 ||
	    shared_each(view->store, ROW_SHARED, SHARED_PAUSE, search_shared, search, NULL, err) < 0)
		return -1;
	for (size_t i = 0; i < view->list_count; i++) {
		const struct list *list = &view->lists[i];
		const struct feed_version *feed = &list->note.current;

		if (list->bulk && (feed->has_text || feed->has_rules || backend_keeps_text(feed->backend)) &&
		    bulk_visit(list->bulk, &never, search_item, search, err) < 0)
			return -1;
	}
	return 0;
}

int erase_as_others_did(struct db *db, const struct erasures *erasures, struct error *err)
{
	AUTO(json_decrefp) json_t *addresses = json_object();
	struct search_state search = { erasures, addresses };
	const char *address;
	const json_t *time;

	if (find_addresses(db, &search, err) < 0)
		return -1;
	json_object_foreach(addresses, address, time) {
		if (erase_from_lists(db, slice_of(address), (uint64_t)json_integer_value(time), NULL, err) < 0)
			return -1;
	}
	log_info("fleet", "erased %zu addresses from the lists, as another host did", json_object_size(addresses));
	if (clear_rows(db_store(db), erasures, err) < 0 || ask_for_prune(db, PRUNE_OVER, err) < 0)
		return -1;
	return erasures_remember(db_store(db), erasures, err);
}
