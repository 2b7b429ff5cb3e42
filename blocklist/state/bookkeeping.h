/*
 * What a host keeps about itself and its fleet. Each key starts with a letter that says what the row is. The family is
 * named `fleet` on disk, though a lone host has rows in it too.
 */
#pragma once

#include "blocklist/state/lists/cells.h"

enum bookkeeping_row {
	ROW_CLOCK = 'c', /* -> numbers: see service/clock/history.h */
	ROW_DUE = 'd', /* a shared record's key and clock -> nothing: it has yet to be carried out here */
	ROW_ERASURE = 'e', /* the digest of an address -> a number: when it was erased */
	ROW_HELD = 'h', /* clock, host, list, entry -> a listing that is dated too far ahead to apply yet */
	ROW_NAME = 'n', /* the top half of a host's id -> its name; only read */
	ROW_OUTBOX = 'o', /* keyed like ROW_HELD -> a listing made here that the server may not have */
	ROW_PLACE = 'p', /* -> this host's id, and the last stream entry that it applied */
	ROW_SHARED = 'r', /* its key -> a shared record */
	ROW_PRUNE = 's', /* a time and an enum prune_kind -> nothing: the server is to be pruned */
	ROW_UNSENT = 'u', /* keyed like ROW_DUE -> nothing: the server may not have that record */
	ROW_PURGE = 'w', /* -> numbers: see struct purge_record */
	ROW_SYNCED = 'y', /* -> numbers: the server's checksum, when the host was last in step, and LISTING_FORMAT */
};

int bookkeeping_each(struct store *store, enum bookkeeping_row row, cell_visitor *visit, void *context,
		     struct error *err);
int bookkeeping_delete_all(struct store *store, enum bookkeeping_row row, struct error *err);

/* For a row whose key is only its letter. Numbers that are not there are 0. */
int bookkeeping_read(struct store *store, enum bookkeeping_row row, uint64_t *numbers_r, size_t count,
		     struct error *err);
int bookkeeping_write(struct store *store, enum bookkeeping_row row, const uint64_t *numbers, size_t count,
		      struct error *err);
