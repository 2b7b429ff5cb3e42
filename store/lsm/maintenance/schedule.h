/* Which compaction a family is due for. */
#pragma once

#include "store/lsm/core/state.h"
#include "store/lsm/maintenance/plan.h"

struct plan_limits lsm_plan_limits(const struct store *store, const struct tree *tree, size_t family);
/* The merge that the family is ready for. */
struct compaction_plan lsm_plan_merge(const struct store *store, const struct tree *tree, size_t family);
/* The same, unless expired cells come first. */
struct compaction_plan lsm_plan_due(struct store *store, const struct tree *tree, size_t family);
/* Cells stamped before this have been expired for so long that they are worth a flush or a rewrite. */
uint64_t lsm_overdue(const struct store *store, size_t family, uint64_t now);
