#include "blocklist/state/bookkeeping.h"

#include <stdlib.h>

#include "base/units.h"
#include "blocklist/config/families.h"

int bookkeeping_each(struct store *store, enum bookkeeping_row row, cell_visitor *visit, void *context,
		     struct error *err)
{
	const char letter = (char)row;

	return cells_each(store, FAMILY_FLEET, &(struct scan_range){ .prefix = slice_make(&letter, 1) }, visit, context,
			  err);
}

static int delete_cell(void *batch, const struct cell *cell, struct error *err)
{
	batch_delete(batch, FAMILY_FLEET, cell->key);
	return 1;
}

int bookkeeping_delete_all(struct store *store, enum bookkeeping_row row, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };

	return bookkeeping_each(store, row, delete_cell, &batch, err) < 0 ? -1 : store_write(store, &batch, false, err);
}

int bookkeeping_read(struct store *store, enum bookkeeping_row row, uint64_t *numbers_r, size_t count,
		     struct error *err)
{
	const char letter = (char)row;
	AUTO(buf_free) struct buf value = { 0 };
	int found = store_get(store, FAMILY_FLEET, slice_make(&letter, 1), &value, err);
	struct decoder in = { found > 0 ? buf_slice(&value) : slice_of("") };

	for (size_t i = 0; i < count; i++)
		numbers_r[i] = decode_le64(&in);
	return found < 0 ? -1 : 0;
}

int bookkeeping_write(struct store *store, enum bookkeeping_row row, const uint64_t *numbers, size_t count,
		      struct error *err)
{
	const char letter = (char)row;
	AUTO(batch_free) struct batch batch = { 0 };
	AUTO(buf_free) struct buf value = { 0 };

	for (size_t i = 0; i < count; i++)
		encode_le64(&value, numbers[i]);
	batch_put(&batch, FAMILY_FLEET, slice_make(&letter, 1), buf_slice(&value));
	return buf_check(&value, err) < 0 ? -1 : store_write(store, &batch, false, err);
}
