/* Applies the listings that come from the server. */
#pragma once

#include "blocklist/db.h"
#include "blocklist/fleet/rows.h"
#include "blocklist/timekeeper/clock_watch.h"

struct arrival_counts {
	uint64_t applied;
	uint64_t unenforced; /* of those applied: made for another kind of list than this host's */
	uint64_t skipped; /* malformed, invalid or from a newer release */
	uint64_t held;
};

/*
 * Applies those of the encoded listings that supersede this host's, and saves the place, if that is not NULL, in the
 * same batch. A bad record is counted and logged; only a failure of this host is an error. Adds to the counts.
 */
int arrivals_apply(struct db *db, const struct slice *records, size_t count, const struct place *place,
		   struct arrival_counts *counts, struct error *err);

/* Applies the held listings whose time has come. */
int arrivals_release(struct db *db, struct arrival_counts *counts, struct error *err);
