/* Getting rid of what the manifest no longer names. */
#pragma once

#include "store/lsm/core/state.h"

/*
 * Deletes the numbered files that are neither named nor being written, once no other manifest can come back after a
 * power cut. What it fails to delete is left to the next call.
 */
int lsm_delete_obsolete(struct store *store, struct error *err);
/* Forgets the outputs and deletes what is obsolete, whether the work succeeded or not. */
void lsm_end_outputs(struct store *store, struct pending_outputs *outputs);
