/* The fleet's hosts and their names. References carry the top half of a host's id. */
#pragma once

#include "base/json.h"
#include "base/units.h"
#include "blocklist/state/db.h"
#include "blocklist/state/lists/listing.h"

/* A silent host counts for so long, and the server keeps its card as long. */
#define HOST_KEEP (30 * DAY)

struct host_name {
	char text[LISTING_NAME_MAX + 1];
};

/* `[fleet] name`, or the machine's. */
struct host_name host_own_name(const struct config *config);

/* Replaces `name`. Returns 1 if this host has heard of that one, 0 if not, -1 on error. */
int host_name_of(struct store *store, uint32_t host, struct buf *name, struct error *err);

/* An id is spelt as 16 hex digits. Any other text gives 0. */
struct formatted host_id_format(uint64_t id);
uint64_t host_id_parse(struct slice text);

/* Keeps up the shared record by which the others know of this host, even when the server has lost its card. */
int host_announce(struct db *db, const struct config *config, struct error *err);
/*
 * The hosts that make up the fleet, with this one first, as an array of cards. `posted` are the server's, or NULL. A
 * host that has none there gets one with only `id`, `name` and an endless `silence`.
 */
int hosts_known(struct db *db, const struct config *config, json_t *posted, json_t **cards_r, struct error *err);
