/* How long a listing that is over is kept. */
#pragma once

#include "base/units.h"
#include "blocklist/state/db.h"
#include "blocklist/state/lists/listing.h"

/* They stay for `[audit] keep`, and at least this long, so that a host that was away still hears of them. */
#define PURGE_AGE_MIN (90 * DAY)

/* All are 0 before the first purge. */
struct purge_record {
	uint64_t ran_at;
	uint64_t horizon; /* of the last purge: what was over before this went */
	uint64_t before; /* the horizon of the last purge that found something */
};

/* Horizons that a wrong clock set too late are given as the latest that the clock now allows. */
int purge_record_read(struct db *db, struct purge_record *record_r, struct error *err);
int purge_record_write(struct db *db, const struct purge_record *record, struct error *err);

/* Whether it was forgotten, or expired, before that time. */
bool listing_is_over(const struct listing *listing, uint64_t before);
