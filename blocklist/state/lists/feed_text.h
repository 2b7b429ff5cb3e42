/* A feed's entries in force, as far as it keeps their text, in the order of that text. */
#pragma once

#include "blocklist/state/lists/view.h"

struct feed_text_item {
	struct slice entry;
	struct slice rule; /* empty for the list's own action */
	enum key_state state;
	bool is_conditional; /* a pattern that is negated, or stands inside an `if` */
};

struct feed_text;

/* Starts at the first entry that is not below `from`. A list without a feed has none. It borrows the list. */
int feed_text_open(const struct view *view, const struct list *list, struct slice from, struct feed_text **text_r,
		   struct error *err);
void feed_text_close(struct feed_text **text);

/* Returns 1 for an item, which is valid until the next call, 0 at the end, -1 on error. */
int feed_text_next(struct feed_text *text, struct feed_text_item *item_r, struct error *err);

/* How many of the feed's entries in force have no text. */
int feed_text_missing(const struct view *view, const struct list *list, uint64_t *count_r, struct error *err);
