/* Goes through one run's keys in order, deleted ones too, past the cache, and checks all that it reads. */
#pragma once

#include "store/bulk/run_parts.h"

/* Start one as { .run = run }. It borrows the run. */
struct run_cursor {
	const struct run *run;
	bool counted; /* whether its reads count as block reads */
	struct error *damage; /* if not NULL, as for bulk_cursor_pass_damage() */
	struct bulk_item item; /* valid until the next step */
	size_t table; /* that the item is in */

	char *index;
	size_t next_block, mended;
	uint64_t keys, text_bytes; /* seen in this table */
	struct key_block block;
	bool in_block;
	uint64_t block_offset;
	struct buf ahead;
	uint64_t ahead_offset;
};

/* Returns 1 for an item, 0 at the end, -1 on error. After either of those it may only be freed. */
int run_cursor_next(struct run_cursor *cursor, struct error *err);
void run_cursor_free(struct run_cursor *cursor);
