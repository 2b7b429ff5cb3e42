/* Which level of a list decides for a recipient: the mailbox's, its domain's or the site's. For the judge. */
#pragma once

#include "blocklist/verdict/match.h"

/* The place of the nearest of the scopes that the list is for; their count if it is for none. */
size_t levels_first_served(const struct list *list, const struct scopes *scopes);

/* The finding of the level that decides. It is valid until the lookup is used again. */
int levels_find(struct lookup *lookup, const struct list *list, struct value_range values, const struct scopes *scopes,
		struct finding *finding_r);
