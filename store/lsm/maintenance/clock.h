/* Watching for gaps in the clock, so that one which is wrong deletes nothing. */
#pragma once

#include "store/lsm/core/state.h"

/* Takes the time of the last use from a store that has just been loaded. */
void lsm_start_clock(struct store *store);
/* The time by which cells are deleted for their age: now, or 0 in the hour after a gap. */
uint64_t lsm_deleting_time(struct store *store);
/* The latest time that was not in such an hour. It is what the manifest keeps, so a restart does not end a hold. */
uint64_t lsm_trusted_time(struct store *store);
/* Whether the manifest's is an hour old. */
bool lsm_use_is_unnoted(struct store *store);
