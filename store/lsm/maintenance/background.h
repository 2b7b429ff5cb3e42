/* Who flushes and compacts: a thread for each, so that neither waits for the other, or else the caller. */
#pragma once

#include "store/lsm/core/state.h"

int lsm_start_background(struct store *store, struct error *err);
void lsm_stop_background(struct store *store);

/* Wakes the threads, or without them does what is due. What fails is tried again later. The caller holds no lock. */
void lsm_request_maintenance(struct store *store);
/* The same without the flush, for which there may be no room. */
void lsm_request_compaction(struct store *store);
