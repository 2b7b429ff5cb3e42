/* Deleting the listings that have long been over: forgotten, or expired. */
#pragma once

#include "base/units.h"
#include "blocklist/state/retention.h"

/*
 * Deletes what was over long enough before `now`, with its history, and asks for the same on the fleet's server. The
 * caller compacts. It takes the turn to change, briefly, for each thousand.
 */
int purge_run(struct db *db, uint64_t now, uint64_t *deleted_r, struct error *err);
