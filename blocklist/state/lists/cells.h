/* A walk through a range of one family's cells, as they are when it starts. */
#pragma once

#include "blocklist/config/families.h"
#include "store/store.h"

/* Returns 1 to go on, 0 to stop, -1 on error. */
typedef int cell_visitor(void *context, const struct cell *cell, struct error *err);

int cells_each(struct store *store, enum family family, const struct scan_range *range, cell_visitor *visit,
	       void *context, struct error *err);
