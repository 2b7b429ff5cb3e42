/* What a list says of each entry that has text: its feed, with the listings worked into it. */
#pragma once

#include "blocklist/state/lists/feed_text.h"

struct list_item {
	struct feed_text_item said; /* its state is KEY_ABSENT for an entry that was removed by hand */
	const struct listing *listing; /* the one that decides, or NULL */
};

/* Returns 1 to go on, 0 to stop, -1 on error. */
typedef int list_item_visitor(void *context, const struct list_item *item, struct error *err);

/*
 * Visits what holds for the whole site, in order, from the first entry that is not below `from`. Returns 1 if it
 * reached the end, 0 if it was stopped, -1 on error.
 */
int list_items_each(const struct view *view, const struct list *list, struct slice from, bool only_by_hand,
		    list_item_visitor *visit, void *context, struct error *err);

/* Visits the listings within a scope, or with an empty one those of all scopes, from the row key `from` on. */
int list_scoped_items_each(const struct view *view, const struct list *list, struct slice scope, struct slice from,
			   list_item_visitor *visit, void *context, struct error *err);
