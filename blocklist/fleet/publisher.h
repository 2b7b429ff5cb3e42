/* Draining the outbox, at a cost for each change that does not grow with their number. */
#pragma once

#include "blocklist/fleet/redis.h"

/* { 0 } is ready for use. */
struct publisher {
	struct buf next_key; /* where the next scan starts, past the tombstones; empty for the beginning */
	struct listing_array sent; /* and not yet confirmed */
	bool at_end, seen_whole; /* of the last scan; the second if it started at the beginning too */
	uint64_t compacted_bytes; /* what the family took after it was last compacted */
};

void publisher_free(struct publisher *publisher);

/* Sends the next few changes. */
int publisher_send(struct publisher *publisher, struct store *store, struct link *link, struct error *err);
/*
 * Deletes and counts the changes that were sent. Call it only once the host's place is past them: if the server then
 * loses one, it loses that place too, and the host catches up in full. Returns 1 if none waits, 0 if some may, or -1.
 */
int publisher_confirm(struct publisher *publisher, struct store *store, uint64_t *published, struct error *err);
/* What was not confirmed is sent again. */
void publisher_rewind(struct publisher *publisher);
