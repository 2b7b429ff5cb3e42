/* What waits to go to the fleet's server or to take effect here, and this host's place in the server's stream. */
#pragma once

#include "blocklist/state/bookkeeping.h"
#include "blocklist/state/lists/listing.h"

/* For ROW_HELD and ROW_OUTBOX. */
int queued_listing_put(struct batch *batch, enum bookkeeping_row row, const struct listing *listing, struct error *err);
int queued_listing_delete(struct batch *batch, enum bookkeeping_row row, const struct listing *listing,
			  struct error *err);
void queued_listing_key(struct buf *out, enum bookkeeping_row row, const struct listing *listing);
/* Oldest first. The second starts at that key, unless it is empty. */
int queued_listings_each(struct store *store, enum bookkeeping_row row, listing_visitor *visit, void *context,
			 struct error *err);
int queued_listings_from(struct store *store, enum bookkeeping_row row, struct slice start, listing_visitor *visit,
			 void *context, struct error *err);
int queued_listings_count(struct store *store, enum bookkeeping_row row, uint64_t *count_r, struct error *err);

/* The numbers are stored. */
enum prune_kind {
	PRUNE_OVER, /* what is over or was erased leaves the server */
	PRUNE_AND_CUT, /* so does the stream, and every host catches up */
	PRUNE_RETRACT, /* so do the listings that are dated too far ahead */
};

/* Leaves the fleet's thread a durable request. */
void prune_request(struct batch *batch, enum prune_kind kind, uint64_t now);

/* A stream entry's id, such as 1700000000000-0. Empty if the host has none, and must catch up in full. */
struct place {
	char id[48];
};

/* When the server took that entry, by its clock; 0 for none. */
uint64_t place_time(const struct place *place);

/* A restored store, having a new id, has no place. */
int place_read(struct store *store, struct place *place_r, struct error *err);
void place_put(struct batch *batch, const struct store *store, const struct place *place);
/* For a change that bypasses the outbox: if the host joins a fleet again, it then offers all that it has. */
int place_give_up(struct batch *batch, struct store *store, struct error *err);
