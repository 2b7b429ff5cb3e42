/* Applies the listings that come from the fleet's server. These are two calls of struct fleet_receiver. */
#pragma once

#include "blocklist/fleet/receiver.h"

int arrivals_apply(struct db *db, const struct slice *records, size_t count, const struct place *place,
		   struct arrival_counts *counts, struct error *err);
int arrivals_release(struct db *db, struct arrival_counts *counts, struct error *err);
int arrivals_prepare(struct db *db, struct error *err);
