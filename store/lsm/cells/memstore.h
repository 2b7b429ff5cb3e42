/* A family's newest cells, sorted in memory. One thread adds while any number read, with no lock. */
#pragma once

#include "store/common/key128.h"
#include "store/lsm/cells/cursor.h"

struct memstore;

struct memstore_stats {
	uint64_t cells, bytes;
	uint64_t oldest_timestamp; /* UINT64_MAX if it is empty */
	uint64_t last_timestamp; /* of the last cell that was added */
};

/* It is made for about that many bytes, and takes any number. */
int memstore_create(uint64_t expected_bytes, struct memstore **memstore_r, struct error *err);
/* These three accept NULL, as an empty one. */
struct memstore *memstore_hold(struct memstore *memstore);
void memstore_release(struct memstore **memstore);
struct memstore_stats memstore_get_stats(const struct memstore *memstore);

/* The room to reserve for a cell. */
size_t memstore_space_for(const struct stored_cell *cell);
/* Adding cannot fail, since it follows the WAL: the room for all of a write's cells is reserved first, in one call. */
int memstore_reserve(struct memstore *memstore, size_t space, struct error *err);
void memstore_add(struct memstore *memstore, const struct stored_cell *cell);

/* The key's newest cell up to that sequence. `hash` is bloom_hash() of the key. */
bool memstore_get(const struct memstore *memstore, struct slice key, struct key128 hash, uint64_t sequence,
		  struct stored_cell *cell_r);
/* The cursor holds the MemStore, and may meet cells that are added later. */
int memstore_open_cursor(struct memstore *memstore, struct cell_cursor **cursor_r, struct error *err);
