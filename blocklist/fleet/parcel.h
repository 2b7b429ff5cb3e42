/* Listings that are gathered to be sent or changed together. */
#pragma once

#include "base/coding.h"
#include "blocklist/db.h"

#define PARCEL_SIZE 1000

/* { 0 } is an empty one. */
struct parcel {
	struct buf listings, one; /* each is encode_slice() around listing_encode() */
	size_t count;
};

void parcel_free(struct parcel *parcel);
void parcel_clear(struct parcel *parcel);
/* A listing_visitor, which returns 0 once the parcel has PARCEL_SIZE listings. More can be added all the same. */
int parcel_add(void *parcel, const struct listing *listing, struct error *err);
int parcel_each(const struct parcel *parcel, listing_visitor *visit, void *context, struct error *err);

/* Deletes each listing, with its history, unless its entry has been changed since. It takes the turn to change. */
int parcel_delete_listings(const struct parcel *parcel, struct db *db, struct error *err);
