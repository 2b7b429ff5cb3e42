/* Reading a table past its damage. */
#pragma once

#include "base/env.h"
#include "store/lsm/cells/cursor.h"
#include "store/lsm/files/table_info.h"

/* Set the first three. */
struct table_salvage {
	bool mends; /* a block with one flipped bit is put right */
	int (*take)(void *context, const struct stored_cell *cell, struct error *err);
	void *context;

	uint64_t lost_keys; /* at least 1 if any cell is lost */
	struct buf after, before; /* the keys on either side of all that is lost; empty at the table's ends */
};

/* Gives `take` the cells of each sound block, in order. */
int table_salvage(struct env *env, const char *path, const struct table_info *info, struct table_salvage *salvage,
		  struct error *err);
void table_salvage_free(struct table_salvage *salvage);
