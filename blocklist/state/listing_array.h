/* Listings that are gathered to be sent or changed together. */
#pragma once

#include "base/coding.h"
#include "blocklist/state/db.h"

#define LISTING_ARRAY_SIZE 1000

/* { 0 } is an empty one. */
struct listing_array {
	struct buf listings, one; /* each is encode_slice() around listing_encode() */
	size_t count;
};

void listing_array_free(struct listing_array *listing_array);
void listing_array_clear(struct listing_array *listing_array);
/* A listing_visitor, which returns 0 once the listing_array has LISTING_ARRAY_SIZE listings. More can be added all the
 * same. */
int listing_array_add(void *listing_array, const struct listing *listing, struct error *err);
int listing_array_each(const struct listing_array *listing_array, listing_visitor *visit, void *context,
		       struct error *err);

/* Deletes each listing, with its history, unless its entry has been changed since. It takes the turn to change. */
int listing_array_delete_listings(const struct listing_array *listing_array, struct db *db, struct error *err);
