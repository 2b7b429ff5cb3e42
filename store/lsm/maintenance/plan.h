/*
 * Which of a family's tables to compact. Only neighbours are merged, so the tables stay in the order of their writes,
 * and the oldest cells can be dropped a table at a time.
 */
#pragma once

#include <stddef.h>

#include "store/lsm/files/table_info.h"

/* A `count` of 0 is nothing to do. */
struct compaction_plan {
	size_t first, count;
	size_t expired; /* so many of those, from the first, are dropped unread */
	uint64_t bytes; /* of the others */
	uint64_t cutoff;
};

struct plan_limits {
	uint64_t smallest; /* smaller tables count as this size */
	uint64_t largest; /* no table is made larger */
};

/*
 * Merges a table with newer ones only if that makes it several times larger. So both the number of tables and the
 * number of times that a cell is written grow as the logarithm of the family. Tables before `from` are left alone.
 */
struct compaction_plan plan_merge(const struct table_info *tables, size_t count, size_t from,
				  struct plan_limits limits);
/* Drops the tables that have wholly expired, and rewrites those with a cell from before `overdue`. */
struct compaction_plan plan_expiry(const struct table_info *tables, size_t count, uint64_t cutoff, uint64_t overdue);
/* Every table. */
struct compaction_plan plan_whole(const struct table_info *tables, size_t count, uint64_t cutoff);

/* Groups the tables into outputs of at most `largest` bytes, as struct rewrite takes them. Returns how many. */
size_t plan_outputs(const struct table_info *tables, size_t count, uint64_t largest, struct table_info *outputs_r);
