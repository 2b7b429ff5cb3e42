#include "blocklist/state/lists/catalog.h"

#include "blocklist/mail/scope.h"
#include "blocklist/state/lists/cells.h"

#include <stdio.h>
#include <stdlib.h>

enum { CATALOG_FORMAT = 1 };
enum { FLAG_OWN = 1, FLAG_EXISTS = 2, FLAG_ALLOWS = 4, FLAG_DROPPING = 8 };

static struct list_type decode_type(struct decoder *in)
{
	enum action action = decode_u8(in) % (ACTION_MAP + 1);

	return (struct list_type){ action, decode_u8(in) % ROLES_END };
}

/* The first release wrote none of these, and ignores them. */
static int read_later_fields(struct decoder *in, struct catalog_record *record, struct error *err)
{
	record->scoped_kinds = (unsigned)decode_varint(in);
	record->scoped_levels = decode_u8(in);

	struct slice prefixes = decode_slice(in);

	if (prefixes.len == sizeof(record->prefixes))
		memcpy(&record->prefixes, prefixes.data, prefixes.len);
	record->pattern_changes = decode_varint(in);
	record->paused_until = decode_varint(in);
	record->chosen = decode_type(in);
	record->last = decode_type(in);

	struct slice text = decode_slice(in);

	/* The second release kept only the value of `for`, which has no line end. */
	if (!text.len || asprintf(&record->last_settings, text.data[text.len - 1] == '\n' ? "%.*s" : "for=%.*s\n",
				  SLICE_ARGS(text)) >= 0)
		return 0;
	record->last_settings = NULL;
	return error_no_memory(err);
}

static int read_record(void *catalog, const struct cell *cell, struct error *err)
{
	struct decoder in = { cell->value };
	char name[LIST_NAME_MAX + 1];
	unsigned format = decode_u8(&in), flags = decode_u8(&in);

	slice_copy(cell->key, name, sizeof(name));
	if (format > CATALOG_FORMAT)
		return error_code(err, EPROTONOSUPPORT, "the list %s was written by a newer release; upgrade bloomgate",
				  name);

	struct catalog_record *record = catalog_find_or_add(catalog, name, err);

	if (!record)
		return -1;
	record->own = flags & FLAG_OWN;
	record->exists = flags & FLAG_EXISTS;
	record->allows = flags & FLAG_ALLOWS;
	record->dropping = flags & FLAG_DROPPING;
	record->kinds = (unsigned)decode_varint(&in);
	record->dropped_at = decode_varint(&in);
	if (in.rest.len && read_later_fields(&in, record, err) < 0)
		return -1;
	return in.failed ? error_code(err, EBADMSG, "the record of the list %s is malformed", name) : 1;
}

int catalog_read(struct store *store, struct catalog *catalog_r, struct error *err)
{
	*catalog_r = (struct catalog){ 0 };
	if (cells_each(store, FAMILY_LISTS, &(struct scan_range){ 0 }, read_record, catalog_r, err) == 0)
		return 0;
	catalog_free(catalog_r);
	return -1;
}

int catalog_copy(const struct catalog *catalog, struct catalog *copy_r, struct error *err)
{
	*copy_r = (struct catalog){ 0 };
	if (array_reserve(&copy_r->records, &copy_r->capacity, catalog->count, sizeof(*copy_r->records), err) < 0)
		return -1;
	for (size_t i = 0; i < catalog->count; i++) {
		struct catalog_record *record = &copy_r->records[copy_r->count++];

		*record = catalog->records[i];
		if (record->last_settings && !(record->last_settings = strdup(record->last_settings)))
			return error_no_memory(err);
	}
	return 0;
}

void catalog_free(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++)
		free(catalog->records[i].last_settings);
	free(catalog->records);
	*catalog = (struct catalog){ 0 };
}

static int compare_name(const void *name, const void *record)
{
	return strcmp(name, ((const struct catalog_record *)record)->name);
}

struct catalog_record *catalog_find(const struct catalog *catalog, const char *name)
{
	return catalog->count ? bsearch(name, catalog->records, catalog->count, sizeof(*catalog->records), compare_name)
			      : NULL;
}

struct catalog_record *catalog_find_or_add(struct catalog *catalog, const char *name, struct error *err)
{
	struct catalog_record *record = catalog_find(catalog, name);

	if (record)
		return record;
	if (array_reserve(&catalog->records, &catalog->capacity, catalog->count + 1, sizeof(*record), err) < 0)
		return NULL;
	for (record = &catalog->records[catalog->count++];
	     record > catalog->records && strcmp(record[-1].name, name) > 0; record--)
		*record = record[-1];
	*record = (struct catalog_record){ 0 };
	slice_copy(slice_of(name), record->name, sizeof(record->name));
	return record;
}

struct catalog_record *catalog_fetch(struct catalog *catalog, struct store *store, const char *name, struct error *err)
{
	AUTO(buf_free) struct buf value = { 0 };
	int found = catalog_find(catalog, name) ? 0 : store_get(store, FAMILY_LISTS, slice_of(name), &value, err);

	if (found > 0)
		found = read_record(catalog, &(struct cell){ slice_of(name), buf_slice(&value) }, err);
	return found < 0 ? NULL : catalog_find_or_add(catalog, name, err);
}

void catalog_note_entry(struct catalog_record *record, const struct listing *listing)
{
	struct entry entry;

	if (entry_parse_for(listing->entry, role_type(listing->roles)->kinds, &entry))
		return;
	*(listing->scope.len ? &record->scoped_kinds : &record->kinds) |= entry.kind;
	record->scoped_levels |= listing->scope.len ? 1U << scope_level(listing->scope) : 0;
	prefixes_add(&record->prefixes, &entry);
	record->pattern_changes += (entry.kind & ENTRY_PATTERNS) && !listing->scope.len;
}

int catalog_put(struct batch *batch, const struct catalog_record *record, struct error *err)
{
	AUTO(buf_free) struct buf value = { 0 };

	encode_u8(&value, CATALOG_FORMAT);
	encode_u8(&value, (record->own ? FLAG_OWN : 0) | (record->exists ? FLAG_EXISTS : 0) |
				  (record->allows ? FLAG_ALLOWS : 0) | (record->dropping ? FLAG_DROPPING : 0));
	encode_varint(&value, record->kinds);
	encode_varint(&value, record->dropped_at);
	encode_varint(&value, record->scoped_kinds);
	encode_u8(&value, (uint8_t)record->scoped_levels);
	encode_slice(&value, slice_make(&record->prefixes, sizeof(record->prefixes)));
	encode_varint(&value, record->pattern_changes);
	encode_varint(&value, record->paused_until);
	encode_u8(&value, record->chosen.action);
	encode_u8(&value, (uint8_t)record->chosen.roles);
	encode_u8(&value, record->last.action);
	encode_u8(&value, (uint8_t)record->last.roles);
	encode_slice(&value, slice_of(record->last_settings));

	int result = buf_check(&value, err);

	batch_put(batch, FAMILY_LISTS, slice_of(record->name), buf_slice(&value));
	return result;
}

int catalog_write(struct store *store, const struct catalog_record *record, struct error *err)
{
	AUTO(batch_free) struct batch batch = { .use_reserve = true };

	return catalog_put(&batch, record, err) < 0 ? -1 : store_write(store, &batch, true, err);
}

int catalog_begin_drop(struct batch *batch, const char *name, uint64_t now, struct error *err)
{
	struct catalog_record record = { .dropping = true, .dropped_at = now };

	slice_copy(slice_of(name), record.name, sizeof(record.name));
	return catalog_put(batch, &record, err);
}

int catalog_drop_feed(struct store *store, const char *name, struct error *err)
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

static int finish_drop(struct store *store, struct catalog_record *record, struct error *err)
{
	/* A name's final NUL is the separator of its keys. */
	struct slice prefix = slice_make(record->name, strlen(record->name) + 1);

	record->dropping = false;
	if (store_delete_prefix(store, FAMILY_LISTINGS, prefix, err) < 0 ||
	    catalog_drop_feed(store, record->name, err) < 0 || catalog_write(store, record, err) < 0)
		return error_wrap(err, "cannot clear away the dropped list %s", record->name);
	return 0;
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
