/* Reading a WAL past its damage. */
#pragma once

#include "store/lsm/files/wal.h"

/*
 * Gives `apply` each sound record of the content, whose first should follow that `sequence`. A torn tail is left out.
 * Returns 1 if synced records are missing at the end, else 0, or -1. Other losses show as gaps in the sequences.
 */
int wal_salvage(struct slice content, uint64_t number, uint64_t sequence,
		int (*apply)(void *context, const struct wal_record *record, struct error *err), void *context,
		struct error *err);
