/* A list's patterns, which are read when a lookup first needs them, and shared by views until they change. */
#pragma once

#include "blocklist/mail/pattern_set.h"
#include "blocklist/state/lists/view.h"

int list_patterns_create(struct list_patterns **patterns_r, struct error *err);
/* NULL gives NULL. */
struct list_patterns *list_patterns_hold(struct list_patterns *patterns);
void list_patterns_release(struct list_patterns **held);

/* Each of these is for a list that has such patterns, and gives NULL on error. */
const struct pattern_set *list_feed_patterns(const struct list *list, struct error *err);
/* Those added or excepted for the site, oldest first. Whether one is still in force is for its listing to say. */
const struct pattern_set *list_hand_patterns(const struct view *view, const struct list *list, struct error *err);

/* The same for any scope, read afresh. The set is NULL if there are none. */
int list_read_patterns(const struct view *view, const struct list *list, struct slice scope, struct pattern_set **set_r,
		       struct error *err);
