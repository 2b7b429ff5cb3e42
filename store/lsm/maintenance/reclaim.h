/* Taking the cells that deleted prefixes hide off the disk. */
#pragma once

#include "store/lsm/core/state.h"

/* Rewrites whatever holds hidden cells, and removes the family's deletions. The caller holds `compacting`. */
int lsm_reclaim(struct store *store, size_t family, struct error *err);
