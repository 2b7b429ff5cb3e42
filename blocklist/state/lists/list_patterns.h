/* A list's patterns, which are read when a lookup first needs them, and shared by views until they change. */
#pragma once

#include "blocklist/mail/pattern_set.h"
#include "blocklist/state/lists/view.h"
#include "store/common/cache.h"

int list_patterns_create(struct list_patterns **patterns_r, struct error *err);
/* NULL gives NULL. */
struct list_patterns *list_patterns_hold(struct list_patterns *patterns);
void list_patterns_release(struct list_patterns **held);

/* Each of these is for a list that has such patterns, and gives NULL on error. */
const struct pattern_set *list_feed_patterns(const struct list *list, struct error *err);
/* Those added or excepted for the site, oldest first. Whether one is still in force is for its listing to say. */
const struct pattern_set *list_hand_patterns(const struct view *view, const struct list *list, struct error *err);

/* The patterns of the scopes that were asked about most lately, in bounded memory. */
int scope_patterns_create(struct scope_patterns **patterns_r, struct error *err);
void scope_patterns_destroy(struct scope_patterns **patterns);
/* What stands for the list and scope in scope_patterns_changed(), which must follow each write of a pattern of theirs.
 */
uint64_t scope_patterns_key(const struct scope_patterns *patterns, struct slice list, struct slice scope);
void scope_patterns_changed(struct scope_patterns *patterns, uint64_t key);

/* As list_hand_patterns(), for a scope. The set is NULL if there are none, and is valid until cache_release(). */
int list_scope_patterns(const struct view *view, const struct list *list, struct slice scope,
			struct cache_block **held_r, const struct pattern_set **set_r, struct error *err);
