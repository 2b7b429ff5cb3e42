/* Deleting by prefix: the manifest hides the cells at once, and a purge then takes them off the disk. */
#pragma once

#include "store/lsm/state.h"

/* Rewrites whatever holds hidden cells, and removes the family's deletions. The caller holds `compacting`. */
int lsm_purge(struct store *store, size_t family, struct error *err);
