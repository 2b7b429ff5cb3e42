/* Writes a table from cells that come in a cursor's order, in memory that grows only with its filter and index. */
#pragma once

#include "base/env.h"
#include "store/lsm/cells/cursor.h"
#include "store/lsm/files/table_info.h"

struct table_writer_options {
	uint64_t number;
	uint64_t expected_keys; /* at most; it sizes the filter */
	uint32_t block_size, filter_prefix;
	bool low_filter_rate;
};

struct table_writer;

int table_writer_create(struct env *env, const char *dir, const struct table_writer_options *options,
			struct table_writer **writer_r, struct error *err);
/* Removes the file unless it was finished. */
void table_writer_destroy(struct table_writer **writer);

int table_writer_add(struct table_writer *writer, const struct stored_cell *cell, struct error *err);
/* Syncs the file, though not its directory. */
int table_writer_finish(struct table_writer *writer, struct table_info *info_r, struct error *err);
