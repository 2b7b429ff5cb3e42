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
