#include "store/lsm/cells/batch.h"

#include "store/store.h"

enum change_kind { CHANGE_DELETE, CHANGE_PUT };

static void begin_change(struct batch *batch, unsigned family, enum change_kind kind, struct slice key)
{
	/* No store has a family 255, so store_write() refuses what would not fit. */
	encode_u8(&batch->encoded, family < UINT8_MAX ? (uint8_t)family : UINT8_MAX);
	encode_u8(&batch->encoded, kind);
	encode_slice(&batch->encoded, key);
	batch->count++;
}

void batch_put(struct batch *batch, unsigned family, struct slice key, struct slice value)
{
	begin_change(batch, family, CHANGE_PUT, key);
	encode_slice(&batch->encoded, value);
}

void batch_delete(struct batch *batch, unsigned family, struct slice key)
{
	begin_change(batch, family, CHANGE_DELETE, key);
}

void batch_clear(struct batch *batch)
{
	buf_clear(&batch->encoded);
	batch->count = 0;
}

void batch_free(struct batch *batch)
{
	buf_free(&batch->encoded);
	batch->count = 0;
}

bool batch_next_change(struct decoder *in, unsigned *family_r, struct stored_cell *cell_r)
{
	if (!in->rest.len)
		return false;
	*family_r = decode_u8(in);

	uint8_t kind = decode_u8(in);

	cell_r->deleted = kind == CHANGE_DELETE;
	cell_r->key = decode_slice(in);
	cell_r->value = cell_r->deleted ? slice_of("") : decode_slice(in);
	if (kind > CHANGE_PUT)
		in->failed = true;
	return !in->failed;
}
