/* Deleted prefixes, which hide cells that are still in the tables and MemStores. */
#pragma once

#include "base/buf.h"
#include "store/lsm/cells/cursor.h"

/* Hides each cell, up to that sequence, whose key begins so. */
struct deletion {
	struct buf prefix;
	uint64_t sequence;
};

/* { 0 } is none. No prefix is there twice. */
struct deletions {
	struct deletion *items;
	size_t count;
};

int deletions_add(struct deletions *deletions, struct slice prefix, uint64_t sequence, struct error *err);
int deletions_add_all(struct deletions *deletions, const struct deletions *others, struct error *err);
/* Removes each that is among the others with the same sequence. */
void deletions_remove_all(struct deletions *deletions, const struct deletions *others);
void deletions_free(struct deletions *deletions);
/* The key's cells are hidden up to this sequence; 0 if none is. */
uint64_t deletions_reach(const struct deletions *deletions, struct slice key);

/*
 * Replaces the cursor with one that leaves the hidden cells out, or closes it on failure. It seeks past a prefix that
 * is hidden up to the source's `last_sequence`, so the time does not grow with such cells, and their damage is not met.
 */
int deletions_filter(const struct deletions *deletions, uint64_t last_sequence, struct cell_cursor **cursor,
		     struct error *err);
