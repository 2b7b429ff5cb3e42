/* What one list says of a value at one level: its listings, its feed and its patterns. For the judge. */
#pragma once

#include "blocklist/verdict/lookup.h"

/* Some values that are searched one after another until one matches, as a client's name and address are. */
struct value_range {
	size_t first, count;
};

/* The finding at the level of that place among the scopes. It is valid until the lookup is used again. */
int match_at_level(struct lookup *lookup, const struct list *list, struct value_range values,
		   const struct scopes *scopes, size_t place, struct finding *finding_r);
