/* Draining the outbox, at a cost for each change that does not grow with their number. */
#pragma once

#include "blocklist/fleet/redis.h"

/* { 0 } is ready for use. */
struct outbox {
	struct buf next_key; /* where the next scan starts, past the tombstones; empty for the beginning */
	struct parcel sent; /* and not yet confirmed */
	bool at_end, seen_whole; /* of the last scan; the second if it started at the beginning too */
	uint64_t compacted_bytes; /* what the family took after it was last compacted */
};

void outbox_free(struct outbox *outbox);

/* Sends the next few changes. */
int outbox_publish(struct outbox *outbox, struct store *store, struct link *link, struct error *err);
/*
 * Deletes and counts the changes that were sent. Call it only once the host's place is past them: if the server then
 * loses one, it loses that place too, and the host catches up in full. Returns 1 if none waits, 0 if some may, or -1.
 */
int outbox_confirm(struct outbox *outbox, struct store *store, uint64_t *published, struct error *err);
/* What was not confirmed is sent again. */
void outbox_rewind(struct outbox *outbox);
