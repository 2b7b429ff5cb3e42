/* The input is read as a damaged WAL, whose records must lie within it and in order, and as a damaged table. */
#include "store/lsm/files/wal_salvage.h"
#include "store/lsm/table/salvage.h"
#include "tests/fuzz/fuzz.h"
#include "tests/store/lsm/samples.h"
#include "tests/store/rigs/sim.h"

static int take_record(void *context, const struct wal_record *record, struct error *err)
{
	struct slice *rest = context;
	const char *end = record->changes.data + record->changes.len;

	if (record->changes.data < rest->data || end > rest->data + rest->len)
		abort();
	*rest = slice_skip(*rest, (size_t)(end - rest->data));
	return 0;
}

static int take_cell(void *context, const struct stored_cell *cell, struct error *err)
{
	buf_append_slice(context, cell->value);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice input = slice_make(data, size), rest = input;
	AUTO(buf_free) struct buf values = { 0 };
	AUTO(table_salvage_free) struct table_salvage salvage = { false, take_cell, &values };
	struct sim *sim = sim_create(1);
	struct error err;

	/* The numbers are those of the seeds, so that their checksums hold. */
	put_file(sim_env(sim), "/table", input);
	if (wal_salvage(input, 2, 0, take_record, &rest, &err) < 0 ||
	    table_salvage(sim_env(sim), "/table", &(struct table_info){ 3, size }, &salvage, &err) < 0 ||
	    values.len > size)
		abort();
	sim_destroy(&sim);
	return 0;
}
