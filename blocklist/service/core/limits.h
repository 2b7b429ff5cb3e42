/* The limits of a token that has a scope: the settings under [tokens]. */
#pragma once

#include "blocklist/service/core/caller.h"
#include "blocklist/state/lists/view.h"

/* Listings in force, and the patterns among them. */
struct usage {
	int64_t listings, patterns;
};

/* What one change does to them. { 0 } is nothing. */
struct growth {
	struct usage by;
	bool adds; /* it does more than take entries back */
};

/* Counts those of the scope, in every list. It reads them all, so it should not hold up other changes. */
int usage_count(const struct view *view, struct slice scope, struct usage *usage_r, struct error *err);
/* `last` is the listing that it replaces, or NULL. */
void growth_add(struct growth *growth, const struct listing *listing, const struct listing *last, uint64_t now);

/* Counts the change in its batch. Fails with EBUSY if the scope would have too much, and ETOOMANYREFS if the day has.
 */
int limits_apply(const struct view *view, const struct caller *caller, struct usage before, struct growth growth,
		 struct batch *batch, struct error *err);
