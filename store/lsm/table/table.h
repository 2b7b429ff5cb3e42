/* An immutable, sorted file of cells. Safe to read from many threads, with no lock but the cache's. */
#pragma once

#include "base/env.h"
#include "store/common/cache.h"
#include "store/common/counters.h"
#include "store/common/key128.h"
#include "store/lsm/cells/cursor.h"
#include "store/lsm/files/table_info.h"

struct table;

/*
 * Opens the file, so that the table outlives its deletion, and reads none of it. A file that cannot be opened fails
 * only the reads, each of which tries again. The cache and the counters must outlive the table.
 */
int table_open(struct env *env, const char *dir, const struct table_info *info, struct cache *cache,
	       struct read_counters *counters, struct table **table_r, struct error *err);
struct table *table_hold(struct table *table);
void table_release(struct table **table);
bool table_is_shared(const struct table *table);
/* Whether its file was missing, or a read has met damage. */
bool table_is_damaged(const struct table *table);

/* Reads the index and the filter into memory. Lookups do that too, once it would repay them. */
int table_warm(struct table *table, struct error *err);

/* Before table_get(), so that the cache misses in several tables' filters overlap. */
void table_prefetch(const struct table *table, struct key128 hash);
/*
 * The key's newest cell, of which the value replaces `value`; `hash` is bloom_hash() of the key.
 * Returns 1 if found, 0 if absent, -1 on error.
 */
int table_get(struct table *table, struct slice key, struct key128 hash, struct stored_cell *cell_r, struct buf *value,
	      struct error *err);
/* False only if the filter says that no key begins so. */
bool table_may_hold_prefix(struct table *table, struct slice prefix);

struct table_reading {
	bool cached; /* if not, it goes past the cache and the counters */
	struct error *damage; /* as in a scan_range */
	bool salted; /* it is for one bucket of a salted scan */
};

/* The cursor holds the table. */
int table_open_cursor(struct table *table, struct table_reading reading, struct cell_cursor **cursor_r,
		      struct error *err);

/* Reads every byte afresh. Damage is an error that names the file. */
int table_verify(struct table *table, struct error *err);
/* Writes a checked and synced copy, from the open file, to another directory. */
int table_copy(struct table *table, const char *dir, struct error *err);
