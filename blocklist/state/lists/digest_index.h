/*
 * The entries that a list has by hand, by their digests, for a list of addresses that a zone serves. It says only which
 * entry a digest stands for. The listing itself is then read from the store, so the index need not hear of what
 * expires or is deleted, and views share it. It is filled when it is first asked. Safe from many threads.
 */
#pragma once

#include "blocklist/state/lists/view.h"

/* For view_build(), once the list has its feed. `old` is the same list in the view before, or NULL. */
int digest_index_attach(const struct view *view, struct list *list, const struct list *old, struct error *err);
void digest_index_release(struct digest_index **held);

/* Must be told of each listing before it is stored. */
int digest_index_add(const struct view *view, const char *name, const struct listing *listing, struct error *err);
/* Returns 1 and the entry, which is valid while the view is held; 0 if there is none; -1 on error. */
int digest_index_find(const struct view *view, const struct list *list, struct key128 key, struct slice *entry_r,
		      struct error *err);
