/* What `erase --listings` does beyond the audit trail. */
#pragma once

#include "blocklist/state/db.h"

/*
 * Deletes the listings of the address and those for it that were made before `until`, with their history, and takes its
 * text out of feeds, the log of changes and all reasons. Feeds keep its key. On return no file of those holds it.
 * `reply`, which may be NULL, gains `listings`, `texts`, `mentions`, and `lifted`: the listings that were in force, as
 * `list`, `entry`, `verb` and `for`.
 */
int erase_from_lists(struct db *db, struct slice address, uint64_t until, json_t *reply, struct error *err);
