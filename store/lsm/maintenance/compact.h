/* Compaction: merging a family's tables, and freeing the room of what has expired. */
#pragma once

#include "store/lsm/maintenance/schedule.h"

/* Returns 1 if it did a compaction that was due, 0 if none was, -1 on error. The caller holds `compacting`. */
int lsm_compact_due(struct store *store, size_t family, struct error *err);
/* Carries out the plan, which stays good while `compacting` is held, since a flush only adds tables at the end. */
int lsm_compact(struct store *store, size_t family, struct compaction_plan plan, struct error *err);
