/* Writing the cells that still count to new tables: the body of a flush, a compaction and a backup. */
#pragma once

#include "store/lsm/core/state.h"

struct rewrite {
	size_t family;
	const char *dir;
	struct cell_cursor *source;
	uint64_t cutoff;
	bool bottom; /* nothing older lies beneath, so tombstones have nothing left to hide */
	const atomic_bool *stop; /* may be NULL */
	/*
	 * Each gives its `number`, the most `keys` it can get, and the `last_sequence` that goes to it; the last takes
	 * the rest. On success these are the tables that were written, without those that got no cell.
	 */
	struct table_info *outputs;
	size_t output_count;
};

int lsm_rewrite(struct store *store, struct rewrite *rewrite, struct error *err);
/* Reads the filters of the new tables, if the store is kept warm. */
void lsm_warm_new_tables(struct store *store);
