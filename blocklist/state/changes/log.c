#include "blocklist/state/changes/log.h"

#include "base/units.h"
#include "blocklist/state/lists/cells.h"

struct id_key {
	char bytes[9];
};

static struct id_key id_key(enum change_row row, uint64_t id)
{
	struct id_key key = { { (char)row } };

	save_be64(key.bytes + 1, ~id);
	return key;
}

static struct slice id_slice(const struct id_key *key)
{
	return slice_make(key->bytes, sizeof(key->bytes));
}

static void step_key(struct buf *key, uint64_t id, const struct listing *listing)
{
	struct id_key start = id_key(CHANGE_ROW_STEP, id);

	buf_clear(key);
	buf_append_slice(key, id_slice(&start));
	listing_row(key, listing);
}

void change_log_free(struct change_log *log)
{
	buf_free(&log->open);
	buf_free(&log->key);
	buf_free(&log->value);
}

/* A damaged log must not stop changes. The time then gives an id above any that counting has reached. */
static uint64_t read_last_id(struct store *store)
{
	AUTO(buf_free) struct buf value = { 0 };
	struct error err;

	if (store_get(store, FAMILY_CHANGES, slice_make(&(char){ CHANGE_ROW_LAST_ID }, 1), &value, &err) < 0)
		return env_now(env_system()) / MILLISECOND;
	return decode_varint(&(struct decoder){ buf_slice(&value) });
}

static int put_record(struct batch *batch, const struct change_record *record, struct buf *value, struct error *err)
{
	struct id_key key = id_key(CHANGE_ROW_RECORD, record->id);

	buf_clear(value);
	encode_varint(value, record->id);

	size_t id_len = value->len;

	change_record_encode(value, record);
	if (buf_check(value, err) < 0)
		return -1;
	batch_put(batch, FAMILY_CHANGES, slice_make(&(char){ CHANGE_ROW_LAST_ID }, 1), slice_make(value->data, id_len));
	batch_put(batch, FAMILY_CHANGES, id_slice(&key), slice_skip(buf_slice(value), id_len));
	return 0;
}

static uint64_t next_id(struct change_log *log, struct store *store)
{
	return log->last_id = (log->last_id ? log->last_id : read_last_id(store)) + 1;
}

int change_log_note(struct change_log *log, struct listing_batch *listing_batch, struct change_record *record,
		    struct error *err)
{
	record->id = next_id(log, listing_batch->view->store);
	return put_record(&listing_batch->batch, record, &log->value, err);
}

void change_step_encode(struct buf *out, const struct change_step *step)
{
	struct listing after = step->after;
	size_t start = out->len;

	after.author = after.host_name = after.reason = slice_of("");
	encode_le32(out, 0);
	listing_encode(out, &after);
	if (!out->failed)
		save_le32(out->data + start, (uint32_t)(out->len - start - sizeof(uint32_t)));
	if (step->has_before)
		listing_encode(out, &step->before);
}

int change_step_decode(struct slice bytes, struct change_step *step_r, struct error *err)
{
	struct decoder in = { bytes };
	uint32_t len = decode_le32(&in);

	if (listing_decode(decode_bytes(&in, len), &step_r->after, err) < 0)
		return -1;
	step_r->has_before = in.rest.len > 0;
	return step_r->has_before ? listing_decode(in.rest, &step_r->before, err) : 0;
}

static int begin(struct change_log *log, struct store *store, struct change_record record, const struct listing *first,
		 struct error *err)
{
	record.id = next_id(log, store);
	record.kind = CHANGE_LISTINGS;
	record.list = first->list;
	record.scope = record.scope.len ? record.scope : first->scope;
	record.entry = first->entry;
	change_record_encode(&log->open, &record);
	return buf_check(&log->open, err);
}

int change_log_add(struct change_log *log, struct listing_batch *listing_batch, const struct change_record *model,
		   const struct listing *listing, const struct listing *before, struct error *err)
{
	struct change_record open;

	if ((!log->open.len && begin(log, listing_batch->view->store, *model, listing, err) < 0) ||
	    change_record_decode(buf_slice(&log->open), &open, err) < 0)
		return -1;
	log->entries++;
	log->mixed_scopes |= !model->scope.len && !slice_equal(open.scope, listing->scope);
	step_key(&log->key, open.id, listing);
	buf_clear(&log->value);
	change_step_encode(&log->value, &(struct change_step){ *listing, before ? *before : *listing, before != NULL });
	if (buf_check(&log->key, err) < 0 || buf_check(&log->value, err) < 0)
		return -1;
	batch_put(&listing_batch->batch, FAMILY_CHANGES, buf_slice(&log->key), buf_slice(&log->value));
	return 0;
}

int change_log_end(struct change_log *log, struct listing_batch *listing_batch, uint64_t *id_r, struct error *err)
{
	struct change_record record = { 0 };

	if (log->open.len) {
		if (change_record_decode(buf_slice(&log->open), &record, err) < 0)
			return -1;
		record.entries += log->entries;
		record.scope.len = log->mixed_scopes ? 0 : record.scope.len;
		if (put_record(&listing_batch->batch, &record, &log->value, err) < 0)
			return -1;
	}
	if (id_r)
		*id_r = record.id;
	buf_clear(&log->open);
	log->entries = 0;
	log->mixed_scopes = false;
	return 0;
}

int change_log_last(const struct change_log *log, struct change_record *record_r, struct error *err)
{
	struct decoder in = { buf_slice(&log->value) };

	decode_varint(&in);
	return change_record_decode(in.rest, record_r, err);
}

static bool is_same_command(const struct change_record *a, const struct change_record *b)
{
	return a->from_fleet && a->time == b->time && slice_equal(a->host, b->host) && slice_equal(a->list, b->list) &&
	       slice_equal(a->command, b->command) && slice_equal(a->author, b->author);
}

int change_log_arrival(struct change_log *log, struct listing_batch *listing_batch, const struct listing *listing,
		       const struct listing *before, struct error *err)
{
	const struct change_record model = { .time = listing->clock,
					     .from_fleet = true,
					     .command = slice_of(listing_verb_name(listing->verb)),
					     .list = listing->list,
					     .author = listing->author,
					     .host = listing->host_name,
					     .reason = listing->reason };
	struct store *store = listing_batch->view->store;
	struct change_record open;

	/* A large change comes in several batches, so the newest one may go on. */
	if (!log->last_id) {
		log->last_id = read_last_id(store);
		if (change_log_find(store, log->last_id, &log->open, &open, err) <= 0 ||
		    !is_same_command(&open, &model))
			buf_clear(&log->open);
	}
	if (log->open.len && (change_record_decode(buf_slice(&log->open), &open, err) < 0 ||
			      (!is_same_command(&open, &model) && change_log_end(log, listing_batch, NULL, err) < 0)))
		return -1;
	return change_log_add(log, listing_batch, &model, listing, before, err);
}

struct walk {
	change_visitor *visit;
	change_step_visitor *visit_step;
	void *context;
};

static int visit_cell(void *context, const struct cell *cell, struct error *err)
{
	const struct walk *walk = context;
	struct change_record record;
	struct change_step step;

	if (walk->visit)
		return change_record_decode(cell->value, &record, err) < 0 ? -1
									   : walk->visit(walk->context, &record, err);
	return change_step_decode(cell->value, &step, err) < 0 ? -1 : walk->visit_step(walk->context, &step, err);
}

int change_log_each(struct store *store, uint64_t from, change_visitor *visit, void *context, struct error *err)
{
	struct id_key start = id_key(CHANGE_ROW_RECORD, from);
	const struct scan_range range = { .start = id_slice(&start), .prefix = slice_make(start.bytes, 1) };

	return cells_each(store, FAMILY_CHANGES, &range, visit_cell, &(struct walk){ visit, NULL, context }, err);
}

int change_log_each_step(struct store *store, uint64_t id, struct slice first, struct slice last,
			 change_step_visitor *visit, void *context, struct error *err)
{
	AUTO(buf_free) struct buf start = { 0 }, end = { 0 };
	struct id_key prefix = id_key(CHANGE_ROW_STEP, id);

	buf_append_slice(&start, id_slice(&prefix));
	buf_append_slice(&start, first);
	buf_append_slice(&end, id_slice(&prefix));
	buf_append_slice(&end, last);
	buf_append_char(&end, last.len ? '\0' : '\xff');
	if (start.failed || end.failed)
		return error_no_memory(err);
	return cells_each(store, FAMILY_CHANGES, &(struct scan_range){ buf_slice(&start), buf_slice(&end) }, visit_cell,
			  &(struct walk){ NULL, visit, context }, err);
}

int change_log_find(struct store *store, uint64_t id, struct buf *scratch, struct change_record *record_r,
		    struct error *err)
{
	struct id_key key = id_key(CHANGE_ROW_RECORD, id);
	int found = store_get(store, FAMILY_CHANGES, id_slice(&key), scratch, err);

	return found > 0 && change_record_decode(buf_slice(scratch), record_r, err) < 0 ? -1 : found;
}

int change_log_trim(struct store *store, uint64_t before, struct error *err)
{
	return store_trim(store, FAMILY_CHANGES, before, err);
}
