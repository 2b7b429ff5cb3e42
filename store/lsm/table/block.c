#include "store/lsm/table/block.h"

/* Every so many cells a key is written whole, so that a search can start there. */
#define RESTART_INTERVAL 16

static size_t shared_length(struct slice a, struct slice b)
{
	size_t len = 0, most = smaller(a.len, b.len);

	while (len + 8 <= most && load_le64(a.data + len) == load_le64(b.data + len))
		len += 8;
	while (len < most && a.data[len] == b.data[len])
		len++;
	return len;
}

void block_builder_add(struct block_builder *builder, const struct stored_cell *cell)
{
	struct slice last = buf_slice(&builder->last_key);
	size_t shared = 0;

	if (builder->cells++ % RESTART_INTERVAL == 0)
		encode_le32(&builder->restarts, (uint32_t)builder->bytes.len);
	else
		shared = shared_length(last, cell->key);
	encode_varint(&builder->bytes, shared);
	encode_slice(&builder->bytes, slice_skip(cell->key, shared));
	encode_varint(&builder->bytes, cell->sequence << 1 | cell->deleted);
	encode_le64(&builder->bytes, cell->timestamp);
	encode_slice(&builder->bytes, cell->value);
	builder->last_key.len = shared;
	buf_append_slice(&builder->last_key, slice_skip(cell->key, shared));
	builder->bytes.failed |= builder->last_key.failed || builder->restarts.failed;
}

void block_builder_finish(struct block_builder *builder)
{
	buf_append_slice(&builder->bytes, buf_slice(&builder->restarts));
	encode_le32(&builder->bytes, (uint32_t)(builder->restarts.len / 4));
	buf_clear(&builder->restarts);
	builder->cells = 0;
}

void block_builder_free(struct block_builder *builder)
{
	buf_free(&builder->bytes);
	buf_free(&builder->restarts);
	buf_free(&builder->last_key);
}

static int malformed(struct error *err)
{
	return error_code(err, EBADMSG, "a block cannot be parsed");
}

int block_next(struct block_reader *reader, struct stored_cell *cell_r, struct error *err)
{
	struct decoder *in = &reader->in;

	if (!in->rest.len && !in->failed)
		return 0;

	uint64_t shared = decode_varint(in);
	struct slice own = decode_slice(in);
	uint64_t tag = decode_varint(in);

	cell_r->timestamp = decode_le64(in);
	cell_r->value = decode_slice(in);
	if (in->failed || shared > reader->key.len)
		return malformed(err);
	reader->key.len = shared;
	buf_append_slice(&reader->key, own);
	cell_r->key = buf_slice(&reader->key);
	cell_r->sequence = tag >> 1;
	cell_r->deleted = tag & 1;
	return reader->key.failed ? error_no_memory(err) : 1;
}

/* The restart points lie right after the cells. */
static struct decoder from_restart(struct slice cells, size_t restart)
{
	struct decoder in = { cells };

	decode_bytes(&in, load_le32(cells.data + cells.len + 4 * restart));
	return in;
}

int block_seek(struct block_reader *reader, struct slice block, struct slice key, struct stored_cell *cell_r,
	       struct error *err)
{
	size_t low = 0, high = block.len < 4 ? 0 : load_le32(block.data + block.len - 4);
	int found;

	if (!high || high > block.len / 4 - 1)
		return malformed(err);

	struct slice cells = slice_make(block.data, block.len - 4 * (high + 1));

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;
		struct decoder in = from_restart(cells, middle);
		uint64_t shared = decode_varint(&in);
		struct slice whole = decode_slice(&in);

		if (in.failed || shared)
			return malformed(err);
		*(slice_compare(whole, key) < 0 ? &low : &high) = middle;
	}
	reader->in = from_restart(cells, low);
	buf_clear(&reader->key);
	while ((found = block_next(reader, cell_r, err)) > 0 && slice_compare(cell_r->key, key) < 0)
		;
	return found;
}

void block_reader_free(struct block_reader *reader)
{
	buf_free(&reader->key);
}
