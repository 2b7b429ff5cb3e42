#include "store/lsm/maintenance/rewrite.h"

#include <stdlib.h>

#include "store/lsm/cells/retention.h"
#include "store/lsm/table/writer.h"

static int write_cell(struct store *store, const struct rewrite *rewrite, struct table_writer **writers,
		      const struct stored_cell *cell, struct error *err)
{
	size_t at = 0;

	while (at + 1 < rewrite->output_count && cell->sequence > rewrite->outputs[at].last_sequence)
		at++;
	if (!writers[at]) {
		const struct family_state *family = &store->families[rewrite->family];
		struct table_writer_options options = { rewrite->outputs[at].number, rewrite->outputs[at].keys,
							family->block_size, family->filter_prefix,
							family->low_filter_rate };

		if (table_writer_create(store->env, rewrite->dir, &options, &writers[at], err) < 0)
			return -1;
	}
	return table_writer_add(writers[at], cell, err);
}

static int write_cells(struct store *store, const struct rewrite *rewrite, struct table_writer **writers,
		       struct error *err)
{
	struct retention retention = { store->families[rewrite->family].versions, rewrite->cutoff };
	struct cell_cursor *source = rewrite->source;
	int found = source->seek(source, slice_of(""), err);

	while (found > 0) {
		struct stored_cell cell = source->cell;
		int fate = retention_judge(&retention, &cell, err);
		bool kept = fate == FATE_KEPT || (fate == FATE_ENDS_KEY && !rewrite->bottom);

		/* An expired cell stays as a tombstone, or a version in an older table could come back. */
		if (fate == FATE_ENDS_KEY) {
			cell.deleted = true;
			cell.value = slice_of("");
		}
		if (fate < 0 || (kept && write_cell(store, rewrite, writers, &cell, err) < 0))
			found = -1;
		else if (rewrite->stop && *rewrite->stop)
			found = error_code(err, ECANCELED, "the compaction was interrupted");
		else
			found = source->next(source, err);
	}
	retention_free(&retention);
	return found;
}

int lsm_rewrite(struct store *store, struct rewrite *rewrite, struct error *err)
{
	size_t planned = rewrite->output_count;
	struct table_writer **writers = calloc(planned, sizeof(*writers));

	if (!writers)
		return error_no_memory(err);

	int result = write_cells(store, rewrite, writers, err);

	rewrite->output_count = 0;
	for (size_t i = 0; i < planned; i++) {
		if (result == 0 && writers[i])
			result = table_writer_finish(writers[i], &rewrite->outputs[rewrite->output_count++], err);
		table_writer_destroy(&writers[i]);
	}
	free(writers);
	return result;
}

void lsm_warm_new_tables(struct store *store)
{
	struct error ignored;

	/* A filter that cannot be read only sends lookups to the table. */
	if (store->warm)
		store_warm(store, &store->interrupted, &ignored);
}
