/*
 * The LSM store: families of timestamped cells behind one WAL, and bulk families of 128-bit keys that bypass it.
 * Safe from many threads. Readers share no lock that anyone holds across I/O.
 */
#pragma once

#include "base/units.h"
#include "store/bulk/bulk.h"

#define FAMILY_NAME_MAX 63
#define FAMILIES_MAX 32 /* of cells */
#define PREVIOUS_VERSIONS_MAX 5 /* of a bulk family */

struct family_options {
	const char *name;
	uint32_t block_size; /* 0: 64 KiB */
	uint64_t cache_bytes; /* 0: 8 MiB */
	uint64_t memstore_bytes; /* 0: 4 MiB */
	uint32_t versions; /* kept for each key; 0: 1 */
	uint64_t time_to_live; /* microseconds; 0: for ever */
	uint32_t filter_prefix; /* if not 0, the filters also hold each key's first so many bytes, for prefix scans */
	bool low_filter_rate; /* for a family that is asked for many absent keys; its filters take half as much again */
};

enum store_mode {
	STORE_READ, /* the store as it is now, with no lock, write or thread; a missing directory reads as empty */
	STORE_WRITE, /* takes the lock, or fails at once with EWOULDBLOCK; creates the directory if need be */
};

struct store_options {
	enum store_mode mode;
	/* Calls name a family by its index here. On disk it goes by name; one that is not given is kept as it is. */
	const struct family_options *families;
	size_t family_count;
	uint64_t bulk_cache_bytes; /* 0: 8 MiB */
	/* Whether a thread flushes and compacts. If not, the writer that fills a MemStore does. */
	bool background;
	/* Whether a writer keeps room in a file for what a full disk must not stop, and refuses writes if it cannot. */
	bool keep_reserve;
	/* Whether a writer deletes no cell for its age in the hour after a gap in the clock. See store_get_clock(). */
	bool watch_clock;
};

struct store;

/* Takes a time that does not grow with the tables. A damaged table or run fails the reads that need it, not this. */
int store_open(struct env *env, const char *dir, const struct store_options *options, struct store **store_r,
	       struct error *err);
/* Prompt: a compaction is abandoned. Every scan, snapshot, cell and bulk must have been released. */
void store_close(struct store **store);
/* Whether the directory has ever been written. */
bool store_exists(const struct store *store);
/* Random, made when the store is first written and again when it is restored; 0 until then. */
uint64_t store_id(const struct store *store);
struct env *store_env(const struct store *store);
/* New settings for the same families, in force from now on. */
void store_tune(struct store *store, const struct store_options *options);
struct read_counters *store_counters(struct store *store);

/* Writing */

/* Changes that are made together or not at all; { 0 } is an empty batch. Lack of memory shows in store_write(). */
struct batch {
	struct buf encoded;
	uint32_t count;
	bool use_reserve; /* a full disk must not stop it */
};

void batch_put(struct batch *batch, unsigned family, struct slice key, struct slice value);
/* Hides every earlier version of the key, from reads of the past too. So does a cell that has expired. */
void batch_delete(struct batch *batch, unsigned family, struct slice key);
void batch_clear(struct batch *batch);
void batch_free(struct batch *batch);

/*
 * With `sync`, the batch and all before it are durable on return; writers that wait together share one sync. It may
 * wait for a flush. Cells are ordered as they were written, whatever the clock does, and stamped with the time.
 */
int store_write(struct store *store, const struct batch *batch, bool sync, struct error *err);
int store_sync(struct store *store, struct error *err);
/*
 * Durably deletes every cell so far whose key begins with the prefix, in one manifest edit that may take the reserve.
 * It reads no table. Compaction then frees their room: in the background, or else before this returns.
 */
int store_delete_prefix(struct store *store, unsigned family, struct slice prefix, struct error *err);

/* Reading */

struct cell {
	struct slice key, value;
	uint64_t timestamp;
};

/* A fixed view of all families of cells. Cheap to take. */
struct snapshot;

int snapshot_take(struct store *store, struct snapshot **snapshot_r, struct error *err);
void snapshot_release(struct snapshot **snapshot);

/* Replaces `value` with the key's newest. Returns 1 if found, 0 if absent, -1 on error. */
int snapshot_get(struct snapshot *snapshot, unsigned family, struct slice key, struct buf *value, struct error *err);
/* The same, on a snapshot of its own. */
int store_get(struct store *store, unsigned family, struct slice key, struct buf *value, struct error *err);

/* { 0 } is the newest version of every key. */
struct scan_range {
	struct slice start, end; /* from `start` up to but not including `end`; an empty one sets no bound */
	struct slice prefix; /* and only keys that begin so */
	uint64_t as_of; /* if not 0, as the family stood at that time, as far as its versions are kept */
	bool all_versions; /* each key's, newest first */
	/* If not NULL, damaged blocks are passed over, and the first is reported here. Its `code` must start as 0. */
	struct error *damage;
	bool salted; /* a hint that the prefix begins with a salt, which changes no result */
};

struct scan;

/* Copies the range and holds the snapshot. */
int scan_open(struct snapshot *snapshot, unsigned family, const struct scan_range *range, struct scan **scan_r,
	      struct error *err);
/* Returns 1 for a cell, which is valid until the next call, 0 at the end, -1 on error. */
int scan_next(struct scan *scan, struct cell *cell_r, struct error *err);
void scan_close(struct scan **scan);

/* Bulk families */

/*
 * A family keeps its previous versions: always one, and up to PREVIOUS_VERSIONS_MAX while they take under 1 GiB
 * together. They only ever leave from the far end.
 */
enum bulk_step {
	BULK_PUBLISH, /* the oldest `keep_runs` runs and the staged run become the version; the old one the previous */
	BULK_RETURN, /* the version at `place` comes back, and those that stood before it go to the far end */
	BULK_FREE_PREVIOUS, /* gives up all previous versions for their room */
	BULK_ANNOTATE, /* changes only the note */
	BULK_DROP,
};

struct bulk_change {
	const char *family;
	enum bulk_step step;
	uint64_t
		generation; /* as the caller saw it, 0 if there was no such family; else the change fails with ESTALE */
	const char *staging_id; /* NULL publishes a version without runs */
	size_t keep_runs;
	struct slice note; /* the owner's description of the family, replaced in the same edit */
	size_t place; /* 1 is the first previous version */
};

/*
 * One durable manifest edit. Runs that no version names are deleted, as is one replaced while known to be damaged, with
 * all before it. BULK_DROP and BULK_FREE_PREVIOUS may take the reserve.
 */
int store_change_bulk(struct store *store, const struct bulk_change *change, struct error *err);

struct bulk_family {
	char name[FAMILY_NAME_MAX + 1];
	uint64_t generation; /* grows with every change, and is never used again */
	struct buf note;
	struct bulk *current; /* the same object, warm or not, until the version changes */
	bool has_previous;
	uint64_t previous_bytes; /* what BULK_FREE_PREVIOUS would free */
	size_t previous_count;
	uint64_t lost_keys; /* that a repair could not save of the current version */
};

/* All of them at one moment, by name. A broken version is first tried again, unless its files are at fault. */
int store_list_bulk(struct store *store, struct bulk_family **families_r, size_t *count_r, struct error *err);
void bulk_families_free(struct bulk_family **families, size_t count);

/* Maintenance */

struct family_stats {
	uint64_t tables, disk_bytes, memstore_bytes, filter_bytes;
	uint64_t pending_compaction_bytes;
	uint64_t flushes, compactions, bytes_flushed, bytes_compacted;
	uint64_t oldest_timestamp; /* no cell in a table is older; 0 if there is no table */
	struct cache_stats cache;
};

void store_get_stats(struct store *store, unsigned family, struct family_stats *stats_r);
/* What the family takes in tables and MemStores. */
uint64_t store_family_bytes(struct store *store, unsigned family);
void store_get_bulk_cache_stats(struct store *store, struct cache_stats *stats_r);

/* Reads the filters of the families of cells into memory, as bulk_warm() does. */
int store_warm(struct store *store, const atomic_bool *stop, struct error *err);
/* Frees the replaced tables and runs that no reader holds, with their filters, without waiting for the next
 * maintenance. */
void store_free_retired(struct store *store);

/* Writes every MemStore to a table and deletes the old WALs. */
int store_flush(struct store *store, struct error *err);
/* The same if a MemStore is full, so that the next to open the store has little to replay. A failure loses nothing. */
void store_flush_if_full(struct store *store);
/* Flushes, then rewrites the family. On return no file holds a cell that was deleted or expired before the call. */
int store_compact(struct store *store, unsigned family, struct error *err);
/* Durably removes the family's cells that are stamped before that time. It rewrites only tables that hold others too.
 */
int store_trim(struct store *store, unsigned family, uint64_t before, struct error *err);
/* Before closing: a compaction or trim that is running, or is begun later, soon fails with ECANCELED. */
void store_interrupt(struct store *store);
/* For the caller's own long work, which should then end too. */
bool store_is_interrupted(const struct store *store);

/* Clocks may differ by this much. */
#define CLOCK_TOLERANCE (5 * MINUTE)

/* A move of the clock by over CLOCK_TOLERANCE. Both are 0 for none. */
struct clock_jump {
	uint64_t from, to;
};

/* A gap is over a day, either way, between two looks at the clock. Downtime and a jump cannot be told apart. */
struct store_clock {
	uint64_t now;
	uint64_t jumps; /* while the store was open */
	struct clock_jump jump; /* the latest one */
	uint64_t last_use; /* before the store was opened, to within an hour; 0 if it never was */
	uint64_t gaps; /* since then */
	uint64_t gap_from, gap_to; /* the latest one */
	bool holding; /* it was under an hour ago, so only store_compact() and store_trim() delete cells for their age
		       */
};

/* Looks at the clock, so a time read before the call is safe to delete by unless `holding`. Needs `watch_clock`. */
void store_get_clock(struct store *store, struct store_clock *clock_r);

/* These two read the directory afresh, as it is when they are called. */

/* Reads every file, the previous versions too, and reports each that is damaged. Returns how many were, or -1. */
int store_verify(struct store *store, void (*report)(void *context, const struct error *damage), void *context,
		 struct error *err);
/*
 * Writes the store as it is at one moment to a missing or empty directory, which is then a store itself. A previous
 * version that is damaged is left out.
 */
int store_backup(struct store *store, const char *dir, struct error *err);
/*
 * Checks a backup and copies it, under a new id, to a directory that holds no store, or one that was never written to.
 * All or nothing. Fails with EEXIST over any other store, and with EWOULDBLOCK beside a writer.
 */
int store_restore(struct env *env, const char *backup, const char *dir, struct error *err);
