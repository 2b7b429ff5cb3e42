/*
 * `erase --listings` across the fleet. Only the address's digest travels and is remembered: each host looks for the
 * address itself in what it holds.
 */
#pragma once

#include "blocklist/db.h"
#include "blocklist/fleet/link.h"

/* Erases the address from this host's lists and outbox, and has the fleet do the same. `reply` may be NULL. */
int erasures_add(struct db *db, struct slice address, json_t *reply, struct error *err);

/* Gives the server this host's erasures, and carries out those that are new here. */
int erasures_share(struct db *db, struct link *link, struct error *err);

/* An object from each digest, in hex, to the time of its erasure. */
int erasures_read(struct store *store, json_t **erasures_r, struct error *err);
/* Returns 1 if the listing names an address that was erased after it was made, 0 if not, -1 on error. */
int erasures_cover(const json_t *erasures, const struct listing *listing, struct error *err);
/* Adds the deletion of those from before that time. */
int erasures_forget(struct store *store, uint64_t before, struct batch *batch, struct error *err);
