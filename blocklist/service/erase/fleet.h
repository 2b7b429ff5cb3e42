/* Erasing an address from the lists of every host. Each looks for the address itself, by its digest. */
#pragma once

#include "blocklist/state/erasures.h"

/* Erases the address from this host's lists and outbox, and has the fleet do the same. `reply` may be NULL. */
int erase_on_every_host(struct db *db, struct slice address, json_t *reply, struct error *err);

/* Carries out the erasures that other hosts have made. */
int erase_as_others_did(struct db *db, const struct erasures *erasures, struct error *err);
