/*
 * The inside of a store. Here a family is named by its place in the manifest, and not by the caller's index.
 *
 * Locks are taken in this order: a family's `compacting` or `changing_bulk`; `writing`; `flushing`; `editing`;
 * `reserving`; `mutex`. Readers take only `mutex`, which nobody holds across I/O.
 */
#pragma once

#include <pthread.h>

#include "base/group_commit.h"
#include "base/periodic.h"
#include "store/lsm/core/tree.h"
#include "store/lsm/files/wal.h"

/* Numbers of files that are being made, which are not obsolete though no manifest names them. */
struct pending_outputs {
	uint64_t first, count;
};

/* When to try again what has failed. */
struct backoff {
	uint64_t delay, until;
};

struct family_state {
	/* Settings, which store_tune() changes at any time. */
	_Atomic uint32_t block_size, versions, filter_prefix;
	atomic_bool low_filter_rate;
	_Atomic uint64_t memstore_bytes, time_to_live;

	struct cache *cache;
	atomic_bool trimmed; /* store_trim() has been used on it */
	atomic_bool behind; /* so far behind in merging that its writers are slowed */
	_Atomic uint64_t flushes, compactions, bytes_flushed, bytes_compacted;

	pthread_mutex_t compacting; /* only its holder takes tables away */
	struct backoff backoff, reclaim_backoff;
	struct pending_outputs outputs;
};

struct clock_watch {
	struct store_clock seen;
	uint64_t last_look; /* 0 if there was none */
	uint64_t trusted; /* the latest look outside a hold */
	uint64_t last_monotonic;
	uint64_t hold_until; /* by the monotonic clock */
};

struct retired;

struct store {
	struct env *env;
	struct file *lock; /* NULL if it is only read */
	size_t given_count;
	uint8_t places[FAMILIES_MAX]; /* of the families that the caller gave */
	size_t family_count;
	struct family_state families[FAMILIES_MAX];
	struct cache *bulk_cache;
	struct read_counters counters;
	_Atomic uint64_t sequence; /* of the last cell that readers may see */
	atomic_bool interrupted;
	atomic_bool warm; /* store_warm() was called, so new tables are warmed too */
	bool background; /* whether the next two run */
	struct periodic *flusher, *compactor;
	struct backoff flush_backoff;
	bool keep_reserve, watch_clock;

	pthread_mutex_t mutex;
	struct tree *tree; /* replaced under `editing` too */
	struct bulk *
		*bulks; /* the current version of each bulk family of the manifest; changed under `changing_bulk` too */
	uint64_t next_number;
	struct pending_outputs wal_outputs, flush_outputs, run_outputs;
	struct retired *retired;
	struct clock_watch clock;

	struct group_commit writers;

	pthread_mutex_t writing;
	struct wal *wal; /* NULL if the active WAL, if there is one, must not be appended to */
	/* Memory and the disk may differ, and nothing is written until they agree. A trim reads it without the lock. */
	atomic_bool unsettled;

	pthread_mutex_t flushing;

	pthread_mutex_t editing;
	bool manifest_durable; /* this process wrote it, and has not failed to write another since */

	pthread_mutex_t changing_bulk;

	pthread_mutex_t reserving;
	_Atomic uint64_t reserve_bytes, reserve_loans;
	uint64_t reserve_retry; /* by the monotonic clock */

	char dir[];
};

struct tree *lsm_hold_tree(struct store *store);
/* The family's place, or -1 for an index that the caller did not give. */
int lsm_place_of(const struct store *store, unsigned family, struct error *err);
int lsm_need_writer(const struct store *store, struct error *err);
/* The family's cells that are stamped before this have expired by now. */
uint64_t lsm_cutoff(const struct store *store, size_t family, uint64_t now);

/* Gives the outputs that many new numbers in place of those they had, and returns the first. */
uint64_t lsm_number_outputs(struct store *store, struct pending_outputs *outputs, uint64_t count);

/*
 * Whoever closes a deleted file last pays for freeing it, which for a large one takes long. So the store holds a table
 * or run that has gone out of use until no reader does.
 */
void lsm_retire(struct store *store, struct table *table, struct run *run);
/* Lets go of those that nobody else holds, or of `all`. */
void lsm_free_retired(struct store *store, bool all);
