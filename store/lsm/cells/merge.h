/* The merging iterator: many cursors as one. Scans, flushes and compactions all read through it. */
#pragma once

#include "store/lsm/cells/cursor.h"

/* Takes up to `capacity` sources. */
int merged_cursor_open(size_t capacity, struct cell_cursor **cursor_r, struct error *err);
/* Before the first seek. The source is closed with the merged cursor. */
void merged_cursor_add(struct cell_cursor *merged, struct cell_cursor *source);
