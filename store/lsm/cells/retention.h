/* Which cells still count. Reads and compactions share the rule, so that a compaction never changes an answer. */
#pragma once

#include "base/buf.h"
#include "store/lsm/cells/cursor.h"

enum cell_fate {
	FATE_KEPT,
	FATE_ENDS_KEY, /* deleted or expired: it hides every earlier version, wherever that is kept */
	FATE_HIDDEN,
};

/* Set the first two, and show it the cells in a cursor's order. */
struct retention {
	uint32_t versions;
	uint64_t cutoff; /* cells stamped before it have expired */

	struct buf key;
	uint64_t seen; /* cells of that key so far, the latest included */
	bool ended;
};

static inline bool cell_ends_key(const struct stored_cell *cell, uint64_t cutoff)
{
	return cell->deleted || cell->timestamp < cutoff;
}

/* Returns an `enum cell_fate`, or -1. */
int retention_judge(struct retention *retention, const struct stored_cell *cell, struct error *err);
void retention_free(struct retention *retention);
