/* Getting rid of what the manifest no longer names. */
#pragma once

#include "store/lsm/state.h"

/*
 * Deletes the numbered files that are neither named nor claimed, once no other manifest can come back after a power
 * cut. What it fails to delete is left to the next sweep.
 */
int lsm_sweep(struct store *store, struct error *err);
/* Ends the claim and sweeps, whether the work succeeded or not. */
void lsm_end_claim(struct store *store, struct claim *claim);

/*
 * Whoever closes a deleted file last pays for freeing it, which for a large one takes long. So the store holds a table
 * or run that has gone out of use until no reader does.
 */
void lsm_retire_table(struct store *store, struct table *table);
void lsm_retire_run(struct store *store, struct run *run);
/* Lets go of those that nobody else holds, or of `all`. */
void lsm_free_retired(struct store *store, bool all);
