#include "store/lsm/files/manifest.h"

#include <stdlib.h>

#include "store/lsm/files/layout.h"

#define MAGIC "BLMG-MAN"
#define VERSION 2

static void encode_family(struct buf *out, const struct manifest_family *family)
{
	encode_slice(out, slice_of(family->name));
	encode_varint(out, family->table_count);
	for (size_t i = 0; i < family->table_count; i++) {
		const struct table_info *table = &family->tables[i];

		encode_varint(out, table->number);
		encode_varint(out, table->bytes);
		encode_varint(out, table->filter_bytes);
		encode_varint(out, table->keys);
		encode_varint(out, table->last_sequence);
		encode_varint(out, table->oldest_timestamp);
		encode_varint(out, table->newest_timestamp);
	}
	encode_varint(out, family->deletions.count);
	for (size_t i = 0; i < family->deletions.count; i++) {
		encode_slice(out, buf_slice(&family->deletions.items[i].prefix));
		encode_varint(out, family->deletions.items[i].sequence);
	}
}

static void encode_runs(struct buf *out, const struct run_list *list)
{
	encode_varint(out, list->count);
	for (size_t i = 0; i < list->count; i++) {
		encode_varint(out, list->runs[i].number);
		encode_varint(out, list->runs[i].bytes);
		encode_varint(out, list->runs[i].lost_keys);
	}
}

static void encode_bulk(struct buf *out, const struct manifest_bulk *bulk)
{
	encode_slice(out, slice_of(bulk->name));
	encode_varint(out, bulk->generation);
	encode_slice(out, buf_slice(&bulk->note));
	encode_varint(out, bulk->version_count);
	for (size_t i = 0; i < bulk->version_count; i++)
		encode_runs(out, &bulk->versions[i]);
}

void manifest_encode(const struct manifest *manifest, struct buf *out)
{
	size_t start = out->len;

	signature_encode(out, MAGIC, VERSION);
	encode_le64(out, manifest->id);
	encode_varint(out, manifest->next_number);
	encode_varint(out, manifest->flushed_sequence);
	encode_varint(out, manifest->frozen_wal);
	encode_varint(out, manifest->active_wal);
	encode_varint(out, manifest->last_use);
	encode_varint(out, manifest->family_count);
	for (size_t i = 0; i < manifest->family_count; i++)
		encode_family(out, &manifest->families[i]);
	encode_varint(out, manifest->bulk_count);
	for (size_t i = 0; i < manifest->bulk_count; i++)
		encode_bulk(out, &manifest->bulks[i]);
	if (!out->failed)
		encode_le64(out, checksum(out->data + start, out->len - start, 0));
}

struct parser {
	struct decoder in;
	int version;
	uint64_t next_number;
	bool out_of_memory;
};

static uint64_t decode_below(struct parser *parser, uint64_t limit)
{
	uint64_t value = decode_varint(&parser->in);

	parser->in.failed |= value >= limit;
	return parser->in.failed ? 0 : value;
}

static void decode_name(struct parser *parser, char name_r[FAMILY_NAME_MAX + 1])
{
	struct slice name = decode_slice(&parser->in);

	slice_copy(name, name_r, FAMILY_NAME_MAX + 1);
	parser->in.failed |= !name.len || strlen(name_r) != name.len;
}

/* Reads a count and makes a zeroed array of it. An item takes a byte at least, which bounds the memory. */
static void *decode_array(struct parser *parser, size_t item_size, size_t *count_r)
{
	size_t count = decode_below(parser, parser->in.rest.len);
	void *items = count ? calloc(count, item_size) : NULL;

	parser->out_of_memory |= count && !items;
	parser->in.failed |= parser->out_of_memory;
	*count_r = items ? count : 0;
	return items;
}

static void decode_deletions(struct parser *parser, struct deletions *deletions)
{
	deletions->items = decode_array(parser, sizeof(*deletions->items), &deletions->count);
	for (size_t i = 0; i < deletions->count; i++) {
		buf_append_slice(&deletions->items[i].prefix, decode_slice(&parser->in));
		parser->out_of_memory |= deletions->items[i].prefix.failed;
		deletions->items[i].sequence = decode_below(parser, INT64_MAX);
	}
}

static void decode_family(struct parser *parser, struct manifest_family *family)
{
	decode_name(parser, family->name);
	family->tables = decode_array(parser, sizeof(*family->tables), &family->table_count);
	for (size_t i = 0; i < family->table_count; i++) {
		struct table_info *table = &family->tables[i];

		table->number = decode_below(parser, parser->next_number);
		table->bytes = decode_varint(&parser->in);
		table->filter_bytes = decode_below(parser, table->bytes);
		table->keys = decode_below(parser, table->bytes);
		table->last_sequence = decode_varint(&parser->in);
		table->oldest_timestamp = decode_varint(&parser->in);
		table->newest_timestamp = decode_varint(&parser->in);
	}
	if (parser->version > 1)
		decode_deletions(parser, &family->deletions);
}

static void decode_runs(struct parser *parser, struct run_list *list)
{
	list->runs = decode_array(parser, sizeof(*list->runs), &list->count);
	for (size_t i = 0; i < list->count; i++) {
		list->runs[i].number = decode_below(parser, parser->next_number);
		list->runs[i].bytes = decode_varint(&parser->in);
		list->runs[i].lost_keys = parser->version > 1 ? decode_varint(&parser->in) : 0;
	}
}

static void decode_versions(struct parser *parser, struct manifest_bulk *bulk)
{
	if (parser->version == 1) {
		decode_runs(parser, &bulk->versions[0]);
		bulk->version_count = 1 + decode_below(parser, 2);
		decode_runs(parser, &bulk->versions[1]);
		return;
	}
	bulk->version_count = decode_below(parser, COUNT_OF(bulk->versions) + 1);
	parser->in.failed |= !bulk->version_count;
	for (size_t i = 0; i < bulk->version_count; i++)
		decode_runs(parser, &bulk->versions[i]);
}

static void decode_bulk(struct parser *parser, struct manifest_bulk *bulk)
{
	decode_name(parser, bulk->name);
	bulk->generation = decode_below(parser, parser->next_number);
	buf_append_slice(&bulk->note, decode_slice(&parser->in));
	parser->out_of_memory |= bulk->note.failed;
	decode_versions(parser, bulk);
}

static void decode_body(struct parser *parser, struct manifest *manifest)
{
	manifest->id = decode_le64(&parser->in);
	manifest->next_number = parser->next_number = decode_below(parser, INT64_MAX);
	manifest->flushed_sequence = decode_below(parser, INT64_MAX);
	manifest->frozen_wal = decode_below(parser, parser->next_number);
	manifest->active_wal = decode_below(parser, parser->next_number);
	manifest->last_use = parser->version > 1 ? decode_varint(&parser->in) : 0;
	manifest->family_count = decode_below(parser, FAMILIES_MAX + 1);
	for (size_t i = 0; i < manifest->family_count; i++)
		decode_family(parser, &manifest->families[i]);
	manifest->bulks = decode_array(parser, sizeof(*manifest->bulks), &manifest->bulk_count);
	for (size_t i = 0; i < manifest->bulk_count && !parser->in.failed; i++) {
		decode_bulk(parser, &manifest->bulks[i]);
		parser->in.failed |= i && strcmp(manifest->bulks[i - 1].name, manifest->bulks[i].name) >= 0;
	}
}

int manifest_decode(struct slice bytes, const char *path, struct manifest *manifest_r, struct error *err)
{
	struct parser parser = { { bytes } };

	*manifest_r = (struct manifest){ 0 };
	parser.version = signature_check(&parser.in, MAGIC, VERSION, path, err);
	if (parser.version < 0)
		return -1;
	if (parser.in.rest.len < 8 || load_le64(bytes.data + bytes.len - 8) != checksum(bytes.data, bytes.len - 8, 0))
		return error_damage(err, path, "it fails its checksum");
	parser.in.rest.len -= 8;
	decode_body(&parser, manifest_r);
	if (parser.out_of_memory)
		return error_no_memory(err);
	return parser.in.failed || parser.in.rest.len ? error_damage(err, path, "it cannot be parsed") : 0;
}

int manifest_copy(const struct manifest *manifest, struct manifest *copy_r, struct error *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };

	*copy_r = (struct manifest){ 0 };
	manifest_encode(manifest, &bytes);

	return buf_check(&bytes, err) < 0 ? -1 : manifest_decode(buf_slice(&bytes), MANIFEST_NAME, copy_r, err);
}

void manifest_bulk_free(struct manifest_bulk *bulk)
{
	buf_free(&bulk->note);
	manifest_bulk_keep(bulk, 0);
}

void manifest_free(struct manifest *manifest)
{
	for (size_t i = 0; i < manifest->family_count; i++) {
		free(manifest->families[i].tables);
		deletions_free(&manifest->families[i].deletions);
	}
	for (size_t i = 0; i < manifest->bulk_count; i++)
		manifest_bulk_free(&manifest->bulks[i]);
	free(manifest->bulks);
	*manifest = (struct manifest){ 0 };
}

int manifest_read(struct env *env, const char *dir, const char *name, struct manifest *manifest_r, struct error *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	char path[PATH_MAX];

	*manifest_r = (struct manifest){ 0 };
	if (path_format(path, err, "%s/%s", dir, name) < 0 || env_read_file(env, path, &bytes, err) < 0)
		return -1;
	return manifest_decode(buf_slice(&bytes), path, manifest_r, err);
}

int manifest_save(struct env *env, const char *dir, const struct manifest *manifest, bool *in_doubt_r,
		  struct error *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	struct error ignored;

	*in_doubt_r = false;
	manifest_encode(manifest, &bytes);
	if (buf_check(&bytes, err) == 0 && layout_write(env, dir, NEW_MANIFEST_NAME, buf_slice(&bytes), err) == 0 &&
	    layout_write(env, dir, NEW_MANIFEST_COPY_NAME, buf_slice(&bytes), err) == 0 &&
	    env_sync_dir(env, dir, err) == 0) {
		*in_doubt_r = layout_rename(env, dir, NEW_MANIFEST_NAME, MANIFEST_NAME, err) < 0 ||
			      layout_rename(env, dir, NEW_MANIFEST_COPY_NAME, MANIFEST_COPY_NAME, err) < 0 ||
			      env_sync_dir(env, dir, err) < 0;
		if (!*in_doubt_r)
			return 0;
	}
	layout_remove(env, dir, NEW_MANIFEST_NAME, &ignored);
	layout_remove(env, dir, NEW_MANIFEST_COPY_NAME, &ignored);
	return -1;
}

int manifest_check_name(const char *family, struct error *err)
{
	if (!family || !family[0] || strlen(family) > FAMILY_NAME_MAX)
		return error_code(err, EINVAL, "a family's name has 1 to %d bytes", FAMILY_NAME_MAX);
	return 0;
}

size_t run_list_find(const struct run_list *list, uint64_t number)
{
	size_t at = 0;

	while (at < list->count && list->runs[at].number != number)
		at++;
	return at;
}

size_t manifest_bulk_find(const struct manifest_bulk *bulk, uint64_t number)
{
	size_t at = 0;

	while (at < bulk->version_count && run_list_find(&bulk->versions[at], number) == bulk->versions[at].count)
		at++;
	return at;
}

void manifest_bulk_replace_run(struct manifest_bulk *bulk, uint64_t number, struct run_info replacement)
{
	for (size_t i = 0; i < bulk->version_count; i++) {
		size_t at = run_list_find(&bulk->versions[i], number);

		if (at < bulk->versions[i].count)
			bulk->versions[i].runs[at] = replacement;
	}
}

void manifest_bulk_keep(struct manifest_bulk *bulk, size_t count)
{
	for (size_t i = count; i < COUNT_OF(bulk->versions); i++) {
		free(bulk->versions[i].runs);
		bulk->versions[i] = (struct run_list){ 0 };
	}
	if (bulk->version_count > count)
		bulk->version_count = count;
}

uint64_t manifest_bulk_previous_bytes(const struct manifest_bulk *bulk)
{
	uint64_t bytes = 0;

	for (size_t i = 1; i < bulk->version_count; i++)
		for (size_t j = 0; j < bulk->versions[i].count; j++)
			if (manifest_bulk_find(bulk, bulk->versions[i].runs[j].number) == i)
				bytes += bulk->versions[i].runs[j].bytes;
	return bytes;
}

void manifest_bulk_limit(struct manifest_bulk *bulk, uint64_t bytes)
{
	while (bulk->version_count > 2 && manifest_bulk_previous_bytes(bulk) >= bytes)
		manifest_bulk_keep(bulk, bulk->version_count - 1);
}

bool manifest_names_file(const struct manifest *manifest, uint64_t number)
{
	for (size_t i = 0; i < manifest->family_count; i++)
		for (size_t j = 0; j < manifest->families[i].table_count; j++)
			if (manifest->families[i].tables[j].number == number)
				return true;
	for (size_t i = 0; i < manifest->bulk_count; i++)
		if (manifest_bulk_find(&manifest->bulks[i], number) < manifest->bulks[i].version_count)
			return true;
	return number == manifest->frozen_wal || number == manifest->active_wal;
}

int manifest_splice_tables(struct manifest_family *family, size_t first, size_t removed,
			   const struct table_info *tables, size_t added, struct error *err)
{
	size_t capacity = family->table_count, after = family->table_count - first - removed;

	if (array_reserve(&family->tables, &capacity, first + added + after, sizeof(*tables), err) < 0)
		return -1;
	if (after)
		memmove(family->tables + first + added, family->tables + first + removed, after * sizeof(*tables));
	if (added)
		memcpy(family->tables + first, tables, added * sizeof(*tables));
	family->table_count = first + added + after;
	return 0;
}
