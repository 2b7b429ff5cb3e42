/* From the files of a directory to a store in memory. */
#pragma once

#include "store/lsm/core/state.h"

/*
 * Fills a new store from the bytes of its manifest, which are empty if there is none: opens the tables and the current
 * runs, and replays the WALs. It writes nothing.
 */
int lsm_load(struct store *store, const struct store_options *options, struct slice manifest, struct error *err);
/* Whether a table or a run seemed damaged or gone when it was loaded. */
bool lsm_has_gaps(const struct store *store);

/* Replays the WALs into the MemStores. A writer keeps the active one open if it may append to it. */
int lsm_replay(struct store *store, struct error *err);

/* The size of a family's new blocks: its setting or the default, within the limit. */
uint32_t family_block_size(const struct family_options *options);
