#include "blocklist/state/erasures.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/coding.h"
#include "base/words.h"
#include "blocklist/mail/digest.h"
#include "blocklist/mail/local.h"

int erasure_digest_of(struct slice text, struct erasure_digest *digest_r, struct error *err)
{
	struct key128 key;

	if (digest_many(DIGEST_SHA256, &text, 1, &key, err) < 0)
		return -1;
	snprintf(digest_r->text, sizeof(digest_r->text), "%016" PRIx64 "%016" PRIx64, key.high, key.low);
	return 0;
}

int erasures_init(struct db *db, struct erasures *erasures_r, struct error *err)
{
	AUTO(view_release) struct view *view = db_view(db);

	*erasures_r = (struct erasures){ json_object(), config_hold(view->config) };
	return erasures_r->times ? 0 : error_no_memory(err);
}

void erasures_free(struct erasures *erasures)
{
	json_decref(erasures->times);
	erasures->times = NULL;
	config_release(&erasures->config);
}

int erasures_add(struct erasures *erasures, struct slice address, uint64_t time, struct error *err)
{
	struct erasure_digest digest;

	if (erasure_digest_of(address, &digest, err) < 0)
		return -1;
	return json_merge(erasures->times, json_pack("{sI}", digest.text, (json_int_t)time), err);
}

int erasures_find(const struct erasures *erasures, struct slice text, uint64_t made, struct erasure *found_r,
		  struct error *err)
{
	struct slice domain = after_last(text, '@'), mailboxes[3];
	struct erasure_digest digest;

	found_r->time = 0;
	if (!json_object_size(erasures->times) || domain.len == text.len)
		return 0;
	text.len -= domain.len + 1;
	for (size_t i = local_mailboxes(text, erasures->config->all_delimiters, mailboxes); !found_r->time && i--;) {
		snprintf(found_r->address, sizeof(found_r->address), "%.*s@%.*s", SLICE_ARGS(mailboxes[i]),
			 SLICE_ARGS(domain));
		if (erasure_digest_of(slice_of(found_r->address), &digest, err) < 0)
			return -1;
		if (json_get_count(erasures->times, digest.text) > made)
			found_r->time = json_get_count(erasures->times, digest.text);
	}
	return 0;
}

int erasures_cover(const struct erasures *erasures, const struct listing *listing, struct error *err)
{
	struct erasure entry, scope;

	if (erasures_find(erasures, listing->entry, listing->clock, &entry, err) < 0 ||
	    erasures_find(erasures, listing->scope, listing->clock, &scope, err) < 0)
		return -1;
	return entry.time || scope.time;
}

/* Returns whether its own texts named the person. */
static bool encode_redacted(struct buf *out, const struct person *person, struct listing listing)
{
	struct slice *texts[] = { &listing.author, &listing.reason, &listing.rule };
	struct buf redacted[COUNT_OF(texts)] = { 0 };
	bool named = false;

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		if (!person_redact(person, *texts[i], &redacted[i]))
			continue;
		named = true;
		*texts[i] = buf_slice(&redacted[i]);
	}
	listing_encode(out, &listing);
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		out->failed |= redacted[i].failed;
		buf_free(&redacted[i]);
	}
	return named;
}

int listing_redact(const struct person *person, struct listing *listing, struct buf *bytes, struct error *err)
{
	AUTO(buf_free) struct buf covered = { 0 }, one = { 0 };
	struct listing whole = *listing, part;
	bool named = false;

	for (struct slice rest = listing->covered; listing_next_covered(&rest, &part); one.len = 0) {
		named |= encode_redacted(&one, person, part);
		encode_slice(&covered, buf_slice(&one));
	}
	whole.covered = buf_slice(&covered);
	named |= encode_redacted(&one, person, whole);
	if (buf_check(&covered, err) < 0 || buf_check(&one, err) < 0)
		return -1;
	if (!named)
		return 0;
	buf_clear(bytes);
	buf_append_slice(bytes, buf_slice(&one));
	return buf_check(bytes, err) < 0 || listing_decode(buf_slice(bytes), listing, err) < 0 ? -1 : 1;
}

int erasures_redact(const struct erasures *erasures, struct listing *listing, struct buf *bytes, struct error *err)
{
	const struct listing given = *listing;
	struct person person = { .delimiters = erasures->config->all_delimiters };
	struct listing part = given;
	struct slice rest = given.covered;
	int any = 0;

	for (bool more = json_object_size(erasures->times); more; more = listing_next_covered(&rest, &part)) {
		const struct slice texts[] = { part.author, part.reason, part.rule };

		for (size_t i = 0; i < COUNT_OF(texts); i++) {
			for (size_t at = 0; any >= 0 && person_next_candidate(texts[i], &at, &person.address);) {
				struct erasure found;

				if (erasures_find(erasures, entry_slice(&person.address), given.clock, &found, err) < 0)
					return -1;
				if (found.time && !entry_parse(slice_of(found.address), &person.address))
					any |= listing_redact(&person, listing, bytes, err);
			}
		}
	}
	return any;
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

int erasures_read(struct db *db, struct erasures *erasures_r, struct error *err)
{
	if (erasures_init(db, erasures_r, err) < 0)
		return -1;
	return bookkeeping_each(db_store(db), ROW_ERASURE, read_row, erasures_r->times, err);
}

struct deletion {
	struct batch *batch;
	uint64_t before;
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
	return bookkeeping_each(store, ROW_ERASURE, forget_row, &(struct deletion){ batch, before }, err);
}

int erasures_remember(struct store *store, const struct erasures *erasures, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };
	char key[1 + ERASURE_DIGEST_LEN] = { ROW_ERASURE }, value[8];
	const char *digest;
	const json_t *time;

	json_object_foreach(erasures->times, digest, time) {
		memcpy(key + 1, digest, ERASURE_DIGEST_LEN);
		save_le64(value, (uint64_t)json_integer_value(time));
		batch_put(&batch, FAMILY_FLEET, slice_make(key, sizeof(key)), slice_make(value, sizeof(value)));
	}
	return store_write(store, &batch, true, err);
}
