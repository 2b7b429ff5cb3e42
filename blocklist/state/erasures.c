#include "blocklist/state/erasures.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/coding.h"
#include "base/words.h"
#include "blocklist/mail/digest.h"
#include "blocklist/mail/local.h"

struct digest_text {
	char text[ERASURE_DIGEST_LEN + 1];
};

static int digest_of(struct slice text, struct digest_text *digest_r, struct error *err)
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
	struct digest_text digest;

	if (digest_of(address, &digest, err) < 0)
		return -1;
	return json_merge(erasures->times, json_pack("{sI}", digest.text, (json_int_t)time), err);
}

int erasures_find(const struct erasures *erasures, struct slice text, struct erasure *found_r, struct error *err)
{
	struct slice domain = after_last(text, '@'), mailboxes[3];
	struct digest_text digest;

	found_r->time = 0;
	if (!json_object_size(erasures->times) || domain.len == text.len)
		return 0;
	text.len -= domain.len + 1;
	for (size_t i = local_mailboxes(text, erasures->config->all_delimiters, mailboxes); !found_r->time && i--;) {
		snprintf(found_r->address, sizeof(found_r->address), "%.*s@%.*s", SLICE_ARGS(mailboxes[i]),
			 SLICE_ARGS(domain));
		if (digest_of(slice_of(found_r->address), &digest, err) < 0)
			return -1;
		found_r->time = json_get_count(erasures->times, digest.text);
	}
	return 0;
}

int erasures_cover(const struct erasures *erasures, const struct listing *listing, struct error *err)
{
	struct erasure entry, scope;

	if (erasures_find(erasures, listing->entry, &entry, err) < 0 ||
	    erasures_find(erasures, listing->scope, &scope, err) < 0)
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
