#pragma once

#include "base/json.h"
#include "blocklist/state/db.h"

/* Carries out a shared record of `drop --fleet`. What this host has loaded or listed since then stays. */
int drop_as_other_did(struct db *db, const json_t *record, struct error *err);
