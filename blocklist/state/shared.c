#include "blocklist/state/shared.h"

#include "base/coding.h"
#include "base/words.h"
#include "blocklist/state/hosts.h"

#define SHARED_FORMAT 1
#define RECORD_BYTES_MAX 16384
#define KEY_BYTES_MAX 100
/* It leaves room to count on, and to add a duration. */
#define TIME_MAX (INT64_MAX / 2)

int shared_decode(struct slice bytes, json_t **record_r, struct error *err)
{
	AUTO(json_decrefp)
	json_t *record = bytes.len <= RECORD_BYTES_MAX ? json_loadb(bytes.data, bytes.len, 0, NULL) : NULL;
	struct slice key = json_get_text(record, "key");

	if (json_get_count(record, "format") > SHARED_FORMAT)
		return error_code(err, EPROTONOSUPPORT, "a shared record is from a newer bloomgate; upgrade this one");
	if (!json_get_count(record, "format") || !has_char(key, '/') || key.len > KEY_BYTES_MAX ||
	    !host_id_parse(json_get_text(record, "host")) || json_get_count(record, "clock") > TIME_MAX ||
	    json_get_count(record, "at") > json_get_count(record, "clock") || !json_get_count(record, "at"))
		return error_code(err, EBADMSG, "a shared record is malformed");
	*record_r = json_incref(record);
	return 0;
}

struct slice shared_name(const json_t *record)
{
	struct slice key = json_get_text(record, "key");

	return slice_skip(key, before_first(key, '/').len + 1);
}

bool shared_supersedes(const json_t *a, const json_t *b)
{
	if (json_get_count(a, "clock") != json_get_count(b, "clock"))
		return json_get_count(a, "clock") > json_get_count(b, "clock");
	return slice_compare(json_get_text(a, "host"), json_get_text(b, "host")) > 0;
}

bool shared_is_over(const json_t *record, uint64_t now)
{
	return json_get_count(record, "keep") &&
	       json_get_count(record, "keep") < less_or_zero(now, json_get_count(record, "at"));
}

int shared_get(struct store *store, const char *kind, struct slice name, json_t **record_r, struct error *err)
{
	AUTO(buf_free) struct buf key = { 0 }, value = { 0 };

	buf_printf(&key, "%c%s%.*s", ROW_SHARED, kind, SLICE_ARGS(name));

	int found = buf_check(&key, err) < 0 ? -1 : store_get(store, FAMILY_FLEET, buf_slice(&key), &value, err);

	return found > 0 && shared_decode(buf_slice(&value), record_r, err) < 0 ? -1 : found;
}

int shared_put(struct batch *batch, const json_t *record, enum bookkeeping_row mark, struct error *err)
{
	AUTO(buf_free) struct buf key = { 0 }, value = { 0 };

	buf_printf(&key, "%c%s", ROW_SHARED, json_get_text(record, "key").data);

	size_t len = key.len;

	/* A mark has the clock, so that deleting it does not take away that of a newer record. */
	encode_be64(&key, json_get_count(record, "clock"));
	json_append_line(&value, record);
	if (buf_check(&key, err) < 0 || buf_check(&value, err) < 0)
		return -1;
	batch_put(batch, FAMILY_FLEET, slice_make(key.data, len), buf_slice(&value));
	key.data[0] = (char)mark;
	if (mark)
		batch_put(batch, FAMILY_FLEET, buf_slice(&key), slice_of(""));
	return 0;
}

int shared_make(struct store *store, struct batch *batch, const char *kind, struct slice name, uint64_t at,
		json_t *fields, struct error *err)
{
	AUTO(json_decrefp) json_t *record = fields, *last = NULL;

	if (shared_get(store, kind, name, &last, err) < 0 && err->code != EBADMSG)
		return -1;
	if (json_merge(record,
		       json_pack("{si ss+% sI ss sI}", "format", SHARED_FORMAT, "key", kind, name.data, name.len,
				 "clock", (json_int_t)larger(at, json_get_count(last, "clock") + 1), "host",
				 host_id_format(store_id(store)).text, "at", (json_int_t)at),
		       err) < 0)
		return -1;
	return shared_put(batch, record, ROW_UNSENT, err);
}

struct walk {
	struct store *store;
	shared_visitor *visit;
	void *context;
	struct batch *done;
};

static int visit_row(void *context, const struct cell *cell, struct error *err)
{
	const struct walk *walk = context;
	AUTO(json_decrefp) json_t *record = NULL;
	struct slice key = slice_make(cell->key.data + 1, less_or_zero(cell->key.len, 1 + sizeof(uint64_t)));
	int result = cell->key.data[0] == ROW_SHARED ? shared_decode(cell->value, &record, err)
						     : shared_get(walk->store, "", key, &record, err);

	if (result >= 0)
		result = record ? walk->visit(walk->context, record, err) : 1;
	if (result > 0)
		batch_delete(walk->done, FAMILY_FLEET, cell->key);
	return result < 0 ? -1 : 1;
}

int shared_each(struct store *store, enum bookkeeping_row row, const char *kind, shared_visitor *visit, void *context,
		struct batch *done, struct error *err)
{
	AUTO(buf_free) struct buf prefix = { 0 };
	struct error damage = { 0 };

	buf_printf(&prefix, "%c%s", row, kind);
	/* What is damaged here comes again from the server. */
	return buf_check(&prefix, err) < 0
		       ? -1
		       : cells_each(store, FAMILY_FLEET,
				    &(struct scan_range){ .prefix = buf_slice(&prefix), .damage = &damage }, visit_row,
				    &(struct walk){ store, visit, context, done }, err);
}
