/* The names of the fleet's hosts. References carry the top half of a host's id. */
#pragma once

#include "blocklist/config/config.h"
#include "blocklist/state/lists/listing.h"

struct host_name {
	char text[LISTING_NAME_MAX + 1];
};

/* `[fleet] name`, or the machine's. */
struct host_name host_own_name(const struct config *config);

/* Replaces `name`. Returns 1 if this host has heard of that one, 0 if not, -1 on error. */
int host_name_of(struct store *store, uint32_t host, struct buf *name, struct error *err);
/* Writes only if that is news. */
int host_remember(struct store *store, uint64_t id, struct slice name, struct error *err);
