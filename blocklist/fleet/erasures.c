#include "blocklist/fleet/erasures.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "base/words.h"
#include "blocklist/address/digest.h"
#include "blocklist/fleet/redis.h"
#include "blocklist/operations/erase_lists.h"
#include "blocklist/timekeeper/purge.h"

#define DIGEST_LEN 32

struct digest_text {
	char text[DIGEST_LEN + 1];
};

static int digest_of(struct slice text, struct digest_text *digest_r, struct error *err)
{
	struct key128 key;

	if (digest_many(DIGEST_SHA256, &text, 1, &key, err) < 0)
		return -1;
	snprintf(digest_r->text, sizeof(digest_r->text), "%016" PRIx64 "%016" PRIx64, key.high, key.low);
	return 0;
}

/* An erased address that a text is, with or without a tag. */
struct erasure {
	uint64_t time; /* 0 if there is none */
	char address[ENTRY_MAX + 1];
};

static int find_erasure(const json_t *erasures, struct slice text, struct erasure *found_r, struct error *err)
{
	struct slice user = before_first(before_first(text, '@'), '+');
	struct digest_text digest;

	found_r->time = 0;
	if (!json_object_size(erasures) || !has_char(text, '@'))
		return 0;
	snprintf(found_r->address, sizeof(found_r->address), "%.*s@%.*s", SLICE_ARGS(user),
		 SLICE_ARGS(after_last(text, '@')));
	if (digest_of(slice_of(found_r->address), &digest, err) < 0)
		return -1;
	found_r->time = json_get_count(erasures, digest.text);
	if (found_r->time || slice_equal(text, slice_of(found_r->address)))
		return 0;
	slice_copy(text, found_r->address, sizeof(found_r->address));
	if (digest_of(text, &digest, err) < 0)
		return -1;
	found_r->time = json_get_count(erasures, digest.text);
	return 0;
}

int erasures_cover(const json_t *erasures, const struct listing *listing, struct error *err)
{
	struct erasure entry, scope;

	if (find_erasure(erasures, listing->entry, &entry, err) < 0 ||
	    find_erasure(erasures, listing->scope, &scope, err) < 0)
		return -1;
	return listing->clock < entry.time || listing->clock < scope.time;
}

static uint64_t time_of(const struct cell *cell)
{
	return decode_le64(&(struct decoder){ cell->value });
}

static int read_row(void *erasures, const struct cell *cell, struct error *err)
{
	return json_object_setn_new_nocheck(erasures, cell->key.data + 1, cell->key.len - 1,
					    json_integer((json_int_t)time_of(cell))) < 0
		       ? error_no_memory(err)
		       : 1;
}

int erasures_read(struct store *store, json_t **erasures_r, struct error *err)
{
	*erasures_r = json_object();
	return *erasures_r ? fleet_cells_each(store, ROW_ERASURE, read_row, *erasures_r, err) : error_no_memory(err);
}

struct deletion {
	struct batch *batch;
	const json_t *erasures;
	uint64_t before;
	enum fleet_row row;
};

static int forget_row(void *context, const struct cell *cell, struct error *err)
{
	struct deletion *deletion = context;

	if (time_of(cell) < deletion->before)
		batch_delete(deletion->batch, FAMILY_FLEET, cell->key);
	return 1;
}

int erasures_forget(struct store *store, uint64_t before, struct batch *batch, struct error *err)
{
	return fleet_cells_each(store, ROW_ERASURE, forget_row, &(struct deletion){ batch, .before = before }, err);
}

static int delete_if_covered(void *context, const struct listing *listing, struct error *err)
{
	struct deletion *deletion = context;
	int erased = erasures_cover(deletion->erasures, listing, err);

	return erased < 0 || (erased && fleet_row_delete(deletion->batch, deletion->row, listing, err) < 0) ? -1 : 1;
}

/* Takes what the erasures cover out of the outbox and the held listings, and out of their files. */
static int clear_rows(struct store *store, const json_t *erasures, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };
	struct deletion outbox = { &batch, erasures, .row = ROW_OUTBOX }, held = { &batch, erasures, .row = ROW_HELD };

	if (fleet_rows_each(store, ROW_OUTBOX, delete_if_covered, &outbox, err) < 0 ||
	    fleet_rows_each(store, ROW_HELD, delete_if_covered, &held, err) < 0 ||
	    store_write(store, &batch, false, err) < 0)
		return -1;
	return store_compact(store, FAMILY_FLEET, err);
}

static int remember(struct db *db, json_t *erasures, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };
	char key[1 + DIGEST_LEN] = { ROW_ERASURE }, value[8];
	const char *digest;
	const json_t *time;

	json_object_foreach(erasures, digest, time) {
		memcpy(key + 1, digest, DIGEST_LEN);
		save_le64(value, (uint64_t)json_integer_value(time));
		batch_put(&batch, FAMILY_FLEET, slice_make(key, sizeof(key)), slice_make(value, sizeof(value)));
	}
	return store_write(db_store(db), &batch, true, err);
}

static int ask_for_sweep(struct db *db, enum sweep_kind kind, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };

	sweep_request(&batch, kind, env_now(db_env(db)));
	return store_write(db_store(db), &batch, true, err);
}

/* It is remembered first, so that the server cannot bring the address back meanwhile. */
int erasures_add(struct db *db, struct slice address, json_t *reply, struct error *err)
{
	AUTO(json_decrefp) json_t *erasure = NULL;
	struct view *view = db_view(db);
	bool in_fleet = view->config->fleet_url != NULL;
	struct digest_text digest;
	struct entry entry;

	view_release(&view);
	if (digest_of(entry_parse(address, &entry) ? address : entry_slice(&entry), &digest, err) < 0)
		return -1;
	erasure = json_pack("{s:I}", digest.text, (json_int_t)env_now(db_env(db)));
	if (!erasure)
		return error_no_memory(err);
	if ((in_fleet && remember(db, erasure, err) < 0) || erase_from_lists(db, address, reply, err) < 0 ||
	    clear_rows(db_store(db), erasure, err) < 0)
		return -1;
	return in_fleet ? ask_for_sweep(db, SWEEP_AND_CUT, err) : 0;
}

struct search_state {
	const json_t *erasures;
	json_t *addresses; /* as keys */
};

static int note_if_erased(struct search_state *search, struct slice text, struct error *err)
{
	struct erasure found;

	if (find_erasure(search->erasures, text, &found, err) < 0)
		return -1;
	if (found.time && json_object_set_new_nocheck(search->addresses, found.address, json_true()) < 0)
		return error_no_memory(err);
	return 0;
}

/* In a reason or an author's name. */
static int note_mentions(struct search_state *search, struct slice text, struct error *err)
{
	struct entry entry;

	for (struct slice word; has_char(text, '@') && slice_next_word(&text, " \t\r\n,;:<>()[]\"", &word);) {
		word.len -= word.data[word.len - 1] == '.';
		if (has_char(word, '@') && !entry_parse(word, &entry) &&
		    note_if_erased(search, entry_slice(&entry), err) < 0)
			return -1;
	}
	return 0;
}

static int search_listing(void *search, const struct listing *listing, struct error *err)
{
	if (note_if_erased(search, listing->entry, err) < 0 || note_if_erased(search, listing->scope, err) < 0 ||
	    note_mentions(search, listing->reason, err) < 0 || note_mentions(search, listing->author, err) < 0)
		return -1;
	return 1;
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
			  search_listing, search, err) < 0)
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

static int carry_out(struct db *db, json_t *erasures, struct error *err)
{
	AUTO(json_decrefp) json_t *addresses = json_object();
	struct search_state search = { erasures, addresses };
	const char *address;
	const json_t *unused;

	if (find_addresses(db, &search, err) < 0)
		return -1;
	json_object_foreach(addresses, address, unused) {
		if (erase_from_lists(db, slice_of(address), NULL, err) < 0)
			return -1;
	}
	log_info("fleet", "erased %zu addresses from the lists, as another host did", json_object_size(addresses));
	if (clear_rows(db_store(db), erasures, err) < 0 || ask_for_sweep(db, SWEEP_OVER, err) < 0)
		return -1;
	return remember(db, erasures, err);
}

int erasures_share(struct db *db, struct link *link, struct error *err)
{
	AUTO(json_decrefp) json_t *own = NULL, *all = NULL;
	struct purge_record purge;
	const char *digest;
	const json_t *time;
	void *next;

	if (purge_record_read(db, &purge, err) < 0 || erasures_read(db_store(db), &own, err) < 0 ||
	    redis_share_erasures(link, own, purge.horizon, &all, err) < 0)
		return -1;
	json_object_foreach_safe(all, next, digest, time)
	{
		if (strlen(digest) != DIGEST_LEN || json_integer_value(time) <= (json_int_t)json_get_count(own, digest))
			json_object_del(all, digest);
	}
	/* Damage here must not keep the host from following. The erasure is tried again at the next catch-up. */
	if (json_object_size(all) && carry_out(db, all, err) < 0 && err->code != ECANCELED)
		log_error("fleet", "cannot erase an address as another host did: %s", err->text);
	return 0;
}
