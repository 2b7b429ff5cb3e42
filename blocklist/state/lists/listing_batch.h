/* Listings, made here or on another host, on their way into the store in one durable batch. */
#pragma once

#include "base/text_map.h"
#include "blocklist/mail/wide.h"
#include "blocklist/state/lists/catalog.h"
#include "blocklist/state/lists/view.h"

/* The patterns by hand of one list and scope, with those of the batch. */
struct pattern_total {
	uint64_t whose, count, bytes;
};

/* Used between db_begin_change() and db_end_change(). */
struct listing_batch {
	const struct view *view;
	struct batch batch; /* the caller may add what must be saved with them */
	struct catalog catalog; /* after listing_batch_begin(), only the records that it has touched */
	bool changes_lists; /* it has a record in its batch, so the view will be out of date */
	struct snapshot *snapshot;
	struct listing_finder finder;
	struct buf key, value;
	struct text_map pending; /* row key -> listing, for those already in the batch */
	struct wide_guard *guard;
	struct pattern_total patterns;
	struct buf pattern_scopes; /* the scope_patterns_key() of each pattern for a scope */
	struct list chosen; /* what listing_batch_choose() was last given */
};

/* On failure too, it must be freed. */
int listing_batch_begin(struct listing_batch *listing_batch, const struct view *view, struct error *err);
/* The same, for a caller that looks through `catalog`. Its cost grows with the number of lists. */
int listing_batch_begin_with_catalog(struct listing_batch *listing_batch, const struct view *view, struct error *err);
void listing_batch_free(struct listing_batch *listing_batch);

/* Makes the list as list_choose() gave it, for the listings that follow. */
int listing_batch_choose(struct listing_batch *listing_batch, const struct list *list, struct error *err);

/* Gives NULL, or a constant phrase that says what the entry covers if it is too wide to be a block. */
int listing_batch_width(struct listing_batch *listing_batch, const struct entry *entry, const char **cause_r,
			struct error *err);
/* The checks that every listing passes, wherever it comes from. A listing that fails them gives EINVAL. */
int listing_batch_validate(struct listing_batch *listing_batch, const struct listing *listing, struct error *err);

/* The entry's newest listing, in the batch or the store, valid until the next call or put. Returns 1, 0 or -1. */
int listing_batch_last(struct listing_batch *listing_batch, const struct listing *wanted, struct listing *listing_r,
		       struct error *err);

/* Adds a valid listing that supersedes the entry's newest. */
int listing_batch_put(struct listing_batch *listing_batch, const struct listing *listing, struct error *err);

int listing_batch_write(struct listing_batch *listing_batch, bool sync, struct error *err);
