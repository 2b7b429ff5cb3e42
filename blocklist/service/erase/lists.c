#include "blocklist/service/erase/lists.h"

#include <stdlib.h>

#include "blocklist/mail/person.h"
#include "blocklist/service/erase/feed_text.h"
#include "blocklist/state/changes/log.h"
#include "blocklist/state/erasures.h"
#include "blocklist/state/lists/cells.h"
#include "blocklist/state/lists/hits.h"
#include "blocklist/state/shared.h"

#define BATCH_CELLS 4096

struct eraser {
	struct store *store;
	uint64_t now, until;
	struct person person;
	struct batch batch;
	struct buf last_key, value, author, reason;
	json_t *versions; /* of one listing, redacted, newest first */
	json_t *lifted;
	uint64_t listings, texts, mentions;
};

static void eraser_free(struct eraser *eraser)
{
	struct buf *bufs[] = { &eraser->last_key, &eraser->value, &eraser->author, &eraser->reason };

	for (size_t i = 0; i < COUNT_OF(bufs); i++)
		buf_free(bufs[i]);
	batch_free(&eraser->batch);
	json_decref(eraser->versions);
	json_decref(eraser->lifted);
}

/* Returns 1, to go on, or -1. */
static int write_batch(struct eraser *eraser, uint32_t least, struct error *err)
{
	if (eraser->author.failed || eraser->reason.failed || eraser->value.failed)
		return error_no_memory(err);
	if (eraser->batch.count < least)
		return 1;

	int result = store_write(eraser->store, &eraser->batch, false, err);

	batch_clear(&eraser->batch);
	return result < 0 ? -1 : 1;
}

static bool redact(const struct eraser *eraser, struct slice *text, struct buf *scratch)
{
	scratch->len = 0;

	bool named = person_redact(&eraser->person, *text, scratch);

	if (named)
		*text = buf_slice(scratch);
	return named;
}

static bool is_personal(const struct eraser *eraser, const struct listing *listing)
{
	return listing->clock < eraser->until &&
	       (person_is(&eraser->person, listing->entry) || person_is(&eraser->person, listing->scope));
}

static int keep_version(void *context, const struct listing *version, struct error *err)
{
	struct eraser *eraser = context;
	AUTO(buf_free) struct buf bytes = { 0 };
	struct listing listing = *version;

	if (is_personal(eraser, version))
		return 1;
	if (listing_redact(&eraser->person, &listing, &bytes, err) < 0)
		return -1;
	eraser->value.len = 0;
	listing_encode(&eraser->value, &listing);
	return json_push(eraser->versions, json_stringn_nocheck(eraser->value.data, eraser->value.len), err) < 0 ? -1
														 : 1;
}

/* The row has been deleted in the batch. This puts its history back, without the address. */
static int put_redacted(struct eraser *eraser, struct slice key, const struct listing *listing, struct error *err)
{
	json_array_clear(eraser->versions);
	if (listing_versions(eraser->store, listing, keep_version, eraser, err) < 0)
		return -1;
	for (size_t i = json_array_size(eraser->versions); i-- > 0;) {
		const json_t *bytes = json_array_get(eraser->versions, i);

		batch_put(&eraser->batch, FAMILY_LISTINGS, key,
			  slice_make(json_string_value(bytes), json_string_length(bytes)));
	}
	return 0;
}

static int note_deleted(struct eraser *eraser, const struct listing *listing, struct error *err)
{
	char list[LIST_NAME_MAX + 1];

	slice_copy(listing->list, list, sizeof(list));
	hits_delete(&eraser->batch, list, listing->scope, listing->entry);
	eraser->listings++;
	if (!listing_in_force(listing, eraser->now))
		return 0;
	return json_push(eraser->lifted,
			 json_pack("{ss so ss so?}", "list", list, "entry", json_text(listing->entry), "verb",
				   listing_verb_name(listing->verb), "for",
				   listing->scope.len ? json_text(listing->scope) : NULL),
			 err);
}

static int erase_listing(void *context, const struct cell *cell, struct error *err)
{
	struct eraser *eraser = context;
	AUTO(buf_free) struct buf bytes = { 0 };
	struct listing listing;

	if (slice_equal(cell->key, buf_slice(&eraser->last_key)))
		return 1;
	if (listing_decode(cell->value, &listing, err) < 0)
		return -1;

	bool personal = is_personal(eraser, &listing);
	int named = personal ? 1 : listing_redact(&eraser->person, &listing, &bytes, err);

	if (named <= 0)
		return named < 0 ? -1 : 1;
	buf_clear(&eraser->last_key);
	buf_append_slice(&eraser->last_key, cell->key);
	batch_delete(&eraser->batch, FAMILY_LISTINGS, cell->key);
	eraser->mentions += !personal;
	if ((personal && note_deleted(eraser, &listing, err) < 0) || put_redacted(eraser, cell->key, &listing, err) < 0)
		return -1;
	return write_batch(eraser, BATCH_CELLS, err);
}

/* These two leave in `value` what the row should hold, if that is something else. */
static int redact_record(struct eraser *eraser, struct slice bytes, struct error *err)
{
	struct change_record record;

	if (change_record_decode(bytes, &record, err) < 0)
		return -1;

	bool in_entry = person_is(&eraser->person, record.entry), in_scope = person_is(&eraser->person, record.scope);
	bool in_author = redact(eraser, &record.author, &eraser->author);

	record.entry.len = in_entry || in_scope ? 0 : record.entry.len;
	record.scope.len = in_scope ? 0 : record.scope.len;
	if (redact(eraser, &record.reason, &eraser->reason) || in_entry || in_scope || in_author)
		change_record_encode(&eraser->value, &record);
	return 0;
}

static int redact_step(struct eraser *eraser, const struct cell *cell, struct error *err)
{
	AUTO(buf_free) struct buf after = { 0 }, before = { 0 };
	struct change_step step;

	if (change_step_decode(cell->value, &step, err) < 0)
		return -1;

	int in_after = listing_redact(&eraser->person, &step.after, &after, err);
	int in_before = step.has_before ? listing_redact(&eraser->person, &step.before, &before, err) : 0;

	if (in_after < 0 || in_before < 0)
		return -1;
	/* Only the entry and the clock of `after` are of any use. */
	step.after.rule = step.after.covered = slice_of("");
	if (is_personal(eraser, &step.after))
		batch_delete(&eraser->batch, FAMILY_CHANGES, cell->key);
	else if (in_before || in_after)
		change_step_encode(&eraser->value, &step);
	return 0;
}

static int erase_change(void *context, const struct cell *cell, struct error *err)
{
	struct eraser *eraser = context;
	char row = cell->key.data[0];
	uint32_t before = eraser->batch.count;

	eraser->value.len = 0;
	if (row == CHANGE_ROW_UPDATE_FAILURE)
		person_redact(&eraser->person, cell->value, &eraser->value);
	if ((row == CHANGE_ROW_RECORD && redact_record(eraser, cell->value, err) < 0) ||
	    (row == CHANGE_ROW_STEP && redact_step(eraser, cell, err) < 0))
		return -1;
	if (eraser->value.len)
		batch_put(&eraser->batch, FAMILY_CHANGES, cell->key, buf_slice(&eraser->value));
	eraser->mentions += eraser->batch.count - before;
	return write_batch(eraser, BATCH_CELLS, err);
}

/* Its next clock wins over no later pause, and with the same date it is not carried out again. */
static int erase_shared(void *context, json_t *record, struct error *err)
{
	struct eraser *eraser = context;
	struct slice reason = json_get_text(record, "reason");

	if (!redact(eraser, &reason, &eraser->reason))
		return 0;
	return json_merge(record, json_pack("{so}", "reason", json_text(reason)), err) < 0
		       ? -1
		       : shared_make(eraser->store, &eraser->batch, SHARED_PAUSE, shared_name(record),
				     json_get_count(record, "at"), json_copy(record), err);
}

static int erase_in_turn(struct eraser *eraser, const struct view *view, struct error *err)
{
	if (cells_each(eraser->store, FAMILY_LISTINGS, &(struct scan_range){ .all_versions = true }, erase_listing,
		       eraser, err) < 0 ||
	    cells_each(eraser->store, FAMILY_CHANGES, &(struct scan_range){ 0 }, erase_change, eraser, err) < 0 ||
	    shared_each(eraser->store, ROW_SHARED, SHARED_PAUSE, erase_shared, eraser, NULL, err) < 0 ||
	    write_batch(eraser, 0, err) < 0 || store_sync(eraser->store, err) < 0)
		return -1;
	for (size_t i = 0; i < view->list_count; i++)
		if (text_erase(view, &view->lists[i], &eraser->person, &eraser->texts, err) < 0)
			return -1;
	return 0;
}

int erase_from_lists(struct db *db, struct slice address, uint64_t until, json_t *reply, struct error *err)
{
	AUTO(eraser_free)
	struct eraser eraser = { db_store(db), env_now(db_env(db)), until, .versions = json_array(),
				 .lifted = json_array() };

	/* What is not an entry can be in no list. */
	if (entry_parse(address, &eraser.person.address) || eraser.person.address.kind != ENTRY_ADDRESS)
		return 0;

	struct view *view = db_begin_change(db);

	eraser.person.delimiters = view->config->all_delimiters;

	int result = erase_in_turn(&eraser, view, err);

	/* It compacts even if nothing was found, for the sake of old versions and of an erasure that was cut short. */
	if (db_end_change(db, &view, result, err) < 0 || store_compact(eraser.store, FAMILY_LISTINGS, err) < 0 ||
	    store_compact(eraser.store, FAMILY_CHANGES, err) < 0)
		return -1;
	return reply ? json_merge(reply,
				  json_pack("{sI sI sI sO}", "listings", (json_int_t)eraser.listings, "texts",
					    (json_int_t)eraser.texts, "mentions", (json_int_t)eraser.mentions, "lifted",
					    eraser.lifted),
				  err)
		     : 0;
}
