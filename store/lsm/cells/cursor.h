/* The one way to go through cells, wherever they are kept: by key, and within a key from the newest. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/slice.h"

struct stored_cell {
	struct slice key, value;
	uint64_t sequence; /* its place among all writes; the clock orders nothing */
	uint64_t timestamp;
	bool deleted; /* a tombstone */
};

/* Both moves return 1 with `cell` set until the next move, 0 at the end, -1 on error. `next` follows only a 1. */
struct cell_cursor {
	int (*seek)(struct cell_cursor *cursor, struct slice key, struct error *err); /* to the first not before it */
	int (*next)(struct cell_cursor *cursor, struct error *err);
	void (*close)(struct cell_cursor *cursor);
	struct stored_cell cell;
	/* May be NULL. If it knows without reading which key a seek would stand on, it sets `cell.key` and says so. */
	bool (*foresee)(struct cell_cursor *cursor, struct slice key);
};

static inline void cell_cursor_close(struct cell_cursor **cursor)
{
	if (*cursor)
		(*cursor)->close(*cursor);
	*cursor = NULL;
}

static inline bool stored_cell_precedes(const struct stored_cell *a, const struct stored_cell *b)
{
	int order = slice_compare(a->key, b->key);

	return order ? order < 0 : a->sequence > b->sequence;
}
