/* Who, or which load, put an entry in a list. Each gives JSON, as `why --json` prints it. */
#pragma once

#include "blocklist/lists/view.h"

/* The versions of what was said of the entry by hand, newest first, appended to `history`. */
int origin_append_history(const struct view *view, const struct list *list, struct slice scope, struct slice entry,
			  json_t *history, struct error *err);

/* The listing that was the entry's newest at that time; JSON's null if none is remembered. */
int origin_listing(const struct view *view, const struct list *list, struct slice scope, struct slice entry,
		   uint64_t time, json_t **listing_r, struct error *err);

/*
 * The loads that can have brought the entry to the feed as it stood at that time, oldest first. A feed keeps no origin
 * for each entry, so there are several where runs have been merged or replaced since.
 */
int origin_loads(const struct list *list, struct slice entry, uint64_t time, json_t **loads_r, struct error *err);
