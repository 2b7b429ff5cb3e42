#include "store/bulk/contents.h"

#include <stdlib.h>

#define CONTENTS_MAGIC "BGRUNTOC"
#define TABLES_MAGIC "BGRUNTAB"
#define MAGIC_BYTES 8
#define VERSION 1
#define FLAG_TEXTS 1
#define FILTER_SHIFT 8 /* of the kind of filter, in the flags */

static void encode_key(struct buf *out, struct key128 key)
{
	encode_be64(out, key.high);
	encode_be64(out, key.low);
}

static struct key128 decode_key(struct decoder *in)
{
	struct slice bytes = decode_bytes(in, sizeof(struct key128));

	if (in->failed)
		return (struct key128){ 0 };
	return key128_load(bytes.data);
}

static void encode_table(struct buf *out, const struct table_entry *table)
{
	encode_key(out, table->first);
	encode_key(out, table->last);
	encode_le64(out, table->offset);
	encode_le64(out, table->keys);
	encode_le64(out, table->text_bytes);
	encode_le32(out, table->blocks);
	encode_le32(out, table->blocks_bytes);
	buf_append(out, table->shape.bytes, sizeof(table->shape.bytes));
	encode_le64(out, table->filter_checksum);
}

static void decode_table(struct decoder *in, enum filter_kind filter, struct table_entry *table_r)
{
	table_r->first = decode_key(in);
	table_r->last = decode_key(in);
	table_r->offset = decode_le64(in);
	table_r->keys = decode_le64(in);
	table_r->text_bytes = decode_le64(in);
	table_r->blocks = decode_le32(in);
	table_r->blocks_bytes = decode_le32(in);
	struct slice shape = decode_bytes(in, sizeof(table_r->shape.bytes));

	memcpy(table_r->shape.bytes, shape.data, shape.len);
	table_r->filter_bytes = in->failed ? 0 : filter_types[filter].size(&table_r->shape);
	table_r->filter_checksum = decode_le64(in);
}

void contents_encode(struct buf *out, const struct contents *contents)
{
	buf_append(out, CONTENTS_MAGIC, MAGIC_BYTES);
	encode_le32(out, VERSION);
	encode_le32(out, (contents->has_texts ? FLAG_TEXTS : 0) | contents->filter << FILTER_SHIFT);
	encode_le64(out, contents->id);
	encode_le64(out, contents->tables_bytes);
	for (size_t i = 0; i < contents->count; i++)
		encode_table(out, &contents->tables[i]);
	encode_le64(out, checksum(buf_slice(out).data, out->len, 0));
}

/* Whether the table's numbers agree, and it fits the `*space` bytes of the file that no other takes. */
static bool table_fits(const struct table_entry *table, uint64_t file_bytes, uint64_t *space)
{
	if (!table->blocks || table->keys < table->blocks || table->keys / 8 > table->blocks_bytes ||
	    table->text_bytes > table->blocks_bytes || key128_less(table->last, table->first) || !table->filter_bytes ||
	    table->filter_bytes > *space)
		return false;

	uint64_t size = table->blocks_bytes + table_index_bytes(table) + table->filter_bytes;

	if (size > *space || table->offset < RUN_HEADER_BYTES || table->offset > file_bytes - size)
		return false;
	*space -= size;
	return true;
}

static int decode_tables(struct decoder *in, struct contents *contents, struct error *err)
{
	uint64_t space = contents->tables_bytes - RUN_HEADER_BYTES;
	size_t capacity = 0;

	while (!in->failed && in->rest.len) {
		if (array_reserve(&contents->tables, &capacity, contents->count + 1, sizeof(*contents->tables), err) <
		    0)
			return -1;

		struct table_entry *table = &contents->tables[contents->count++];

		decode_table(in, contents->filter, table);
		in->failed = in->failed || !table_fits(table, contents->tables_bytes, &space) ||
			     (contents->count > 1 && !key128_less(table[-1].last, table->first));
	}
	in->failed = in->failed || space;
	return 0;
}

int contents_decode(struct slice bytes, const char *path, struct contents *contents_r, struct error *err)
{
	*contents_r = (struct contents){ 0 };
	if (!slice_starts_with(bytes, slice_of(CONTENTS_MAGIC)) || !piece_is_sound(bytes.data, bytes.len, 0, 0))
		return error_code(err, EBADMSG, "%s is damaged: it fails its checksum", path);

	struct decoder in = { slice_make(bytes.data, bytes.len - CHECKSUM_BYTES) };

	decode_bytes(&in, MAGIC_BYTES);

	uint32_t version = decode_le32(&in), flags = decode_le32(&in);

	if (version > VERSION)
		return error_code(err, EPROTONOSUPPORT,
				  "%s has format version %u, from a newer bloomgate; upgrade to read it", path,
				  version);
	if (flags >> FILTER_SHIFT >= FILTER_KINDS)
		return error_code(err, EPROTONOSUPPORT, "%s has a filter from a newer bloomgate; upgrade to read it",
				  path);
	contents_r->filter = flags >> FILTER_SHIFT;
	contents_r->has_texts = flags & FLAG_TEXTS;
	contents_r->id = decode_le64(&in);
	contents_r->tables_bytes = decode_le64(&in);
	in.failed = in.failed || !version || (uint8_t)flags > FLAG_TEXTS ||
		    contents_r->tables_bytes < RUN_HEADER_BYTES || contents_r->tables_bytes > INT64_MAX;
	if (decode_tables(&in, contents_r, err) < 0)
		return -1;
	return in.failed ? error_code(err, EBADMSG, "%s is damaged: it is malformed", path) : 0;
}

void contents_header(const struct contents *contents, char header_r[RUN_HEADER_BYTES])
{
	save_le64(header_r, load_le64(TABLES_MAGIC));
	save_le32(header_r + MAGIC_BYTES, VERSION);
	save_le64(header_r + MAGIC_BYTES + 4, contents->id);
	piece_seal(header_r, RUN_HEADER_BYTES, 0, 0);
}

void piece_seal(char *piece, size_t size, uint64_t id, uint64_t offset)
{
	size -= CHECKSUM_BYTES;
	save_le64(piece + size, piece_checksum(piece, size, id, offset));
}

bool piece_is_sound(const char *piece, size_t size, uint64_t id, uint64_t offset)
{
	if (size < CHECKSUM_BYTES)
		return false;
	size -= CHECKSUM_BYTES;
	return load_le64(piece + size) == piece_checksum(piece, size, id, offset);
}
