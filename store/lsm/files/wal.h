/* A write-ahead log: batches in the order they were written. For one thread at a time. See docs/formats/wal.md. */
#pragma once

#include "base/env.h"

#define WAL_CHANGES_MAX (UINT32_C(1) << 30)

struct wal;

struct wal_record {
	uint64_t sequence; /* of its first change */
	uint64_t timestamp;
	struct slice changes; /* 1 to WAL_CHANGES_MAX bytes */
};

/* Makes an empty one and syncs it, though not its directory. */
int wal_create(struct env *env, const char *path, uint64_t number, struct wal **wal_r, struct error *err);

/*
 * Gives each record to `apply`, even while another process appends. A torn tail is left out; a record that was synced
 * and cannot be read is damage. If `wal_r` is given, it gets the WAL to append to, or NULL if that would not be safe
 * because something follows the last sync.
 */
int wal_replay(struct env *env, const char *path, uint64_t number,
	       int (*apply)(void *context, const struct wal_record *record, struct error *err), void *context,
	       struct wal **wal_r, struct error *err);
void wal_close(struct wal **wal);

/* Holds the record until wal_commit(). */
void wal_add(struct wal *wal, const struct wal_record *record);
/* Writes the records that were added, if any. After a failure the WAL can only be closed. */
int wal_commit(struct wal *wal, bool sync, struct error *err);
/* For an idle moment: brings the header up to date, so that the loss of the whole tail would be noticed too. */
void wal_note_sync(struct wal *wal);
