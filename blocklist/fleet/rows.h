/* The rows of the `fleet` family. Each key starts with a letter that says what the row is. */
#pragma once

#include "blocklist/cells.h"
#include "blocklist/lists/listing.h"

enum fleet_row {
	ROW_CLOCK = 'c', /* -> numbers: see clock_watch.h */
	ROW_ERASURE = 'e', /* the digest of an address -> a number: when it was erased */
	ROW_HELD = 'h', /* clock, host, list, entry -> a listing that is dated too far ahead to apply yet */
	ROW_NAME = 'n', /* the top half of a host's id -> its name */
	ROW_OUTBOX = 'o', /* keyed like ROW_HELD -> a listing made here that the server may not have */
	ROW_PLACE = 'p', /* -> this host's id, and the last stream entry that it applied */
	ROW_SWEEP = 's', /* a time and an enum sweep_kind -> nothing: the server is to be swept */
	ROW_PURGE = 'w', /* -> numbers: see struct purge_record */
	ROW_SYNCED = 'y', /* -> numbers: a checksum of the server's address, and when the host was last in step there */
};

int fleet_cells_each(struct store *store, enum fleet_row row, cell_visitor *visit, void *context, struct error *err);
int fleet_rows_delete_all(struct store *store, enum fleet_row row, struct error *err);

/* For a row whose key is only its letter. Numbers that are not there are 0. */
int fleet_numbers_read(struct store *store, enum fleet_row row, uint64_t *numbers_r, size_t count, struct error *err);
int fleet_numbers_write(struct store *store, enum fleet_row row, const uint64_t *numbers, size_t count,
			struct error *err);

/* For ROW_HELD and ROW_OUTBOX. */
int fleet_row_put(struct batch *batch, enum fleet_row row, const struct listing *listing, struct error *err);
int fleet_row_delete(struct batch *batch, enum fleet_row row, const struct listing *listing, struct error *err);
void fleet_row_key(struct buf *out, enum fleet_row row, const struct listing *listing);
/* Oldest first. The second starts at that key, unless it is empty. */
int fleet_rows_each(struct store *store, enum fleet_row row, listing_visitor *visit, void *context, struct error *err);
int fleet_rows_from(struct store *store, enum fleet_row row, struct slice start, listing_visitor *visit, void *context,
		    struct error *err);
int fleet_rows_count(struct store *store, enum fleet_row row, uint64_t *count_r, struct error *err);

/* The numbers are stored. */
enum sweep_kind {
	SWEEP_OVER, /* what is over or was erased leaves the server */
	SWEEP_AND_CUT, /* so does the stream, and every host catches up */
	SWEEP_RETRACT, /* so do the listings that are dated too far ahead */
};

/* Leaves the fleet's thread a durable request. */
void sweep_request(struct batch *batch, enum sweep_kind kind, uint64_t now);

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
