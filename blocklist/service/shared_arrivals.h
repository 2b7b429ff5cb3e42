/* Shared records from other hosts. Each is stored with a mark, and carried out afterwards, so a crash only postpones
 * it. */
#pragma once

#include "blocklist/state/db.h"

/* Within a turn to change. Returns 1 if the record is news, 0 if not, -1 on error; EINVAL means that it cannot be used.
 */
int shared_arrivals_take(const struct view *view, struct batch *batch, struct slice bytes, struct error *err);
/* Carries out those that are due, but for the erasures, which take long. */
int shared_arrivals_carry_out(struct db *db, struct error *err);
