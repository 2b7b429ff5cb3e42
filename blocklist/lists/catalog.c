#include "blocklist/lists/catalog.h"

#include <stdlib.h>

#include "blocklist/lists/listing.h"

enum { CATALOG_FORMAT = 1 };
enum { FLAG_OWN = 1, FLAG_EXISTS = 2, FLAG_ALLOWS = 4, FLAG_DROPPING = 8 };

static int read_record(struct catalog *catalog, const struct cell *cell, struct error *err)
{
	struct decoder in = { cell->value };
	char name[LIST_NAME_MAX + 1];
	unsigned format = decode_u8(&in), flags = decode_u8(&in);

	slice_copy(cell->key, name, sizeof(name));
	if (format > CATALOG_FORMAT)
		return error_code(err, EPROTONOSUPPORT, "the list %s was written by a newer release; upgrade bloomgate",
				  name);

	struct catalog_record *record = catalog_claim(catalog, name, err);

	if (!record)
		return -1;
	record->own = flags & FLAG_OWN;
	record->exists = flags & FLAG_EXISTS;
	record->allows = flags & FLAG_ALLOWS;
	record->dropping = flags & FLAG_DROPPING;
	record->kinds = (unsigned)decode_varint(&in);
	record->dropped_at = decode_varint(&in);
	return in.failed ? error_code(err, EBADMSG, "the record of the list %s is malformed", name) : 1;
}

int catalog_read(struct store *store, struct catalog *catalog_r, struct error *err)
{
	const struct scan_range all = { 0 };
	struct snapshot *snapshot = NULL;
	struct scan *scan = NULL;
	struct cell cell;
	int more = snapshot_take(store, &snapshot, err) < 0 || scan_open(snapshot, FAMILY_LISTS, &all, &scan, err) < 0
			   ? -1
			   : 1;

	*catalog_r = (struct catalog){ 0 };
	while (more > 0 && (more = scan_next(scan, &cell, err)) > 0)
		more = read_record(catalog_r, &cell, err);
	scan_close(&scan);
	snapshot_release(&snapshot);
	if (more < 0)
		catalog_free(catalog_r);
	return more;
}

void catalog_free(struct catalog *catalog)
{
	free(catalog->records);
	*catalog = (struct catalog){ 0 };
}

struct catalog_record *catalog_find(const struct catalog *catalog, const char *name)
{
	for (size_t i = 0; i < catalog->count; i++)
		if (strcmp(catalog->records[i].name, name) == 0)
			return &catalog->records[i];
	return NULL;
}

struct catalog_record *catalog_claim(struct catalog *catalog, const char *name, struct error *err)
{
	struct catalog_record *record = catalog_find(catalog, name);

	if (record)
		return record;
	if (array_reserve(&catalog->records, &catalog->capacity, catalog->count + 1, sizeof(*record), err) < 0)
		return NULL;
	record = &catalog->records[catalog->count++];
	*record = (struct catalog_record){ 0 };
	slice_copy(slice_of(name), record->name, sizeof(record->name));
	return record;
}

int catalog_put(struct batch *batch, const struct catalog_record *record, struct error *err)
{
	AUTO(buf_free) struct buf value = { 0 };

	encode_u8(&value, CATALOG_FORMAT);
	encode_u8(&value, (record->own ? FLAG_OWN : 0) | (record->exists ? FLAG_EXISTS : 0) |
				  (record->allows ? FLAG_ALLOWS : 0) | (record->dropping ? FLAG_DROPPING : 0));
	encode_varint(&value, record->kinds);
	encode_varint(&value, record->dropped_at);

	int result = buf_check(&value, err);

	batch_put(batch, FAMILY_LISTS, slice_of(record->name), buf_slice(&value));
	return result;
}

/* Writes and frees the batch, with the record last in it. */
static int commit(struct store *store, struct batch *batch, const struct catalog_record *record, struct error *err)
{
	int result = catalog_put(batch, record, err) < 0 ? -1 : store_write(store, batch, true, err);

	batch_free(batch);
	return result;
}

int catalog_begin_drop(struct store *store, const char *name, uint64_t now, struct error *err)
{
	struct catalog_record record = { .dropping = true, .dropped_at = now };
	struct batch batch = { 0 };

	slice_copy(slice_of(name), record.name, sizeof(record.name));
	return commit(store, &batch, &record, err);
}

static int drop_feed(struct store *store, const char *name, struct error *err)
{
	struct bulk_change change = { .family = name, .step = BULK_DROP };
	struct bulk_family *feeds;
	size_t count;

	if (store_list_bulk(store, &feeds, &count, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		if (strcmp(feeds[i].name, name) == 0)
			change.generation = feeds[i].generation;
	bulk_families_free(&feeds, count);
	return change.generation ? store_change_bulk(store, &change, err) : 0;
}

struct sweep {
	struct store *store;
	struct batch batch;
	struct buf key;
};

static int delete_listing(void *context, const struct listing *listing, struct error *err)
{
	struct sweep *sweep = context;

	buf_clear(&sweep->key);
	listing_key(&sweep->key, listing->list, listing->entry);
	if (buf_check(&sweep->key, err) < 0)
		return -1;
	batch_delete(&sweep->batch, FAMILY_LISTINGS, buf_slice(&sweep->key));
	if (sweep->batch.count < 4096)
		return 1;

	int result = store_write(sweep->store, &sweep->batch, false, err);

	batch_clear(&sweep->batch);
	return result < 0 ? -1 : 1;
}

static int finish_drop(struct store *store, struct catalog_record *record, struct error *err)
{
	struct sweep sweep = { store };
	int result = -1;

	record->dropping = false;
	if (drop_feed(store, record->name, err) == 0 &&
	    listings_each(store, record->name, delete_listing, &sweep, err) == 0)
		result = commit(store, &sweep.batch, record, err);
	batch_free(&sweep.batch);
	buf_free(&sweep.key);
	return result < 0 ? error_wrap(err, "cannot clear away the dropped list %s", record->name) : 0;
}

int catalog_finish_drops(struct store *store, struct error *err)
{
	AUTO(catalog_free) struct catalog catalog = { 0 };
	int result = catalog_read(store, &catalog, err);

	for (size_t i = 0; result == 0 && i < catalog.count; i++)
		if (catalog.records[i].dropping)
			result = finish_drop(store, &catalog.records[i], err);
	return result;
}
