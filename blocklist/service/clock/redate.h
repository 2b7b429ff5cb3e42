/* Giving true dates to the changes that were made while the clock was ahead, which would else outrank later ones. */
#pragma once

#include "blocklist/service/clock/history.h"

/*
 * Call it only while the clock is known to be right. A listing that is dated too far ahead is moved back by the jump;
 * where that is not known (`to` is 0), to its `from`. Drops are redated too, and the fleet is told. Returns 1 if there
 * was any, 0 if not, -1 on error.
 */
int redate_run(struct db *db, struct clock_jump wrong, struct error *err);

/* Whether a quick look finds such a change, as a command leaves when no daemon runs. Or -1. */
int redate_is_needed(struct db *db, struct error *err);
