/* Compaction: merging a family's tables, and freeing the room of what has expired. */
#pragma once

#include "store/lsm/state.h"
#include "store/lsm/upkeep/plan.h"

/* The merge that the family is ready for. */
struct compaction_plan lsm_plan_merge(const struct store *store, const struct layers *layers, size_t family);
/* The same, unless expired cells come first. */
struct compaction_plan lsm_plan_due(const struct store *store, const struct layers *layers, size_t family);
/* Cells stamped before this have been expired for so long that they are worth a flush or a rewrite. */
uint64_t lsm_overdue(const struct store *store, size_t family, uint64_t now);

/* Returns 1 if it did a compaction that was due, 0 if none was, -1 on error. The caller holds `compacting`. */
int lsm_compact_due(struct store *store, size_t family, struct error *err);
