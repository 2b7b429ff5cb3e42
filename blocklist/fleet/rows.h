/* The rows of the `fleet` family. Each key starts with a letter that says what the row is. */
#pragma once

#include "blocklist/lists/listing.h"

enum fleet_row {
	ROW_HELD = 'h', /* clock, host, list, entry -> a listing that is dated too far ahead to apply yet */
	ROW_NAME = 'n', /* the top half of a host's id -> its name */
	ROW_OUTBOX = 'o', /* keyed like ROW_HELD -> a listing made here that the server may not have */
	ROW_PLACE = 'p', /* -> this host's id, and the last stream entry that it applied */
};

/* For ROW_HELD and ROW_OUTBOX. */
int fleet_row_put(struct batch *batch, enum fleet_row row, const struct listing *listing, struct error *err);
int fleet_row_delete(struct batch *batch, enum fleet_row row, const struct listing *listing, struct error *err);
/* Oldest first. */
int fleet_rows_each(struct store *store, enum fleet_row row, listing_visitor *visit, void *context, struct error *err);
int fleet_rows_count(struct store *store, enum fleet_row row, uint64_t *count_r, struct error *err);

/* A stream entry's id, such as 1700000000000-0. Empty if the host has none, and must catch up in full. */
struct place {
	char id[48];
};

/* A restored store, having a new id, has no place. */
int place_read(struct store *store, struct place *place_r, struct error *err);
void place_put(struct batch *batch, const struct store *store, const struct place *place);
/* For a change that bypasses the outbox: if the host joins a fleet again, it then offers all that it has. */
int place_give_up(struct batch *batch, struct store *store, struct error *err);
