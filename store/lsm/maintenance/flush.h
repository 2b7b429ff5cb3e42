/*
 * From MemStores to tables. All families are frozen and flushed together, so there are never more than two WALs, and
 * a quiet family neither loses one nor keeps one.
 */
#pragma once

#include "store/lsm/core/state.h"

/* Whether some MemStore has reached its size. */
bool lsm_is_full(const struct store *store, const struct tree *tree);
/* Writes the frozen MemStores, if there are any, to tables, and deletes their WAL. */
int lsm_flush_frozen(struct store *store, struct error *err);
/* Freezes the others and flushes them too. */
int lsm_flush_all(struct store *store, struct error *err);
/* Writes a MemStore, which may be NULL, to the table of that `number`, or sets that to 0 if no cell counts. */
int lsm_write_memstore(struct store *store, const struct tree *tree, size_t family, struct memstore *memstore,
		       const char *dir, bool bottom, struct table_info *table, struct error *err);

/* The caller of these holds `writing`. */

/* wal_commit(), giving the WAL up if that fails. */
int lsm_commit_wal(struct store *store, bool sync, struct error *err);
/* Freezes the MemStores and begins a new WAL. It first flushes any that are still frozen. */
int lsm_freeze(struct store *store, struct error *err);
/* After a crash or a failed write, makes all that is in memory durable without trusting the WAL. */
int lsm_settle(struct store *store, struct error *err);
