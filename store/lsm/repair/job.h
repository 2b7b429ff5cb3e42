/* A repair under way. Its steps write new files under new numbers and change only the manifest in memory. */
#pragma once

#include "store/lsm/files/layout.h"
#include "store/lsm/files/manifest.h"
#include "store/lsm/table/writer.h"
#include "store/repair.h"

struct repair_job {
	struct env *env;
	const char *dir;
	const struct repair_options *options;
	struct manifest manifest;
	int damaged;
	struct buf aside; /* the names of the numbered ones, each with a NUL after it */
	bool needs_new_id;
};

/* Counts and reports a damaged file. `name`, unless it is NULL, is to be moved aside. */
void repair_note(struct repair_job *job, const char *name, const struct store_loss *loss);
/* Whether the family at that place in the manifest is in one of the options' sets. */
bool repair_set_has(const struct repair_job *job, uint32_t set, size_t family);

/* A new table of a family. Set the first three. No file is made until a cell comes, or in a dry run. */
struct repair_table {
	struct repair_job *job;
	size_t family;
	uint64_t expected_keys;
	struct table_writer *writer;
};

int repair_table_add(void *table, const struct stored_cell *cell, struct error *err);
/* Puts the table, if it has a cell, in the place of `removed` others. */
int repair_table_finish(struct repair_table *table, size_t first, size_t removed, struct error *err);
void repair_table_free(struct repair_table *table);
