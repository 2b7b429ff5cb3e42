/* What the lists of a zone say of a name in it (RFC 5782). */
#pragma once

#include "blocklist/verdict/verdict.h"

struct zone_finding {
	uint64_t lists; /* a bit for each that matches, by its place in the zone */
	bool is_leaf; /* no name can lie below this one */
};

/* The name is in lower case and without the zone's own, as in 7.2.0.192. If any list fails, so does the call. */
int zone_look_up(struct judge *judge, const struct view *view, const struct zone_config *zone, struct slice name,
		 struct zone_finding *finding_r, struct error *err);
