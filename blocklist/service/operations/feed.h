#pragma once

#include "blocklist/state/changes/record.h"
#include "blocklist/state/db.h"

/*
 * Within a turn to change, goes back that many versions of the list's feed, or with 0 takes the feed away, and logs
 * the change, whose id it sets.
 */
int feed_go_back(struct db *db, const char *list, size_t versions, struct change_record *change, struct error *err);

/* Returns how far back the feed's version of that id lies, 0 if it is not kept, or -1. */
int feed_find_version(struct store *store, const struct list *list, uint64_t id, struct error *err);
