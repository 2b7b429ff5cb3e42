/* Listings, made here or on another host, on their way into the store in one durable batch. */
#pragma once

#include "blocklist/address/wide.h"
#include "blocklist/lists/catalog.h"
#include "blocklist/lists/view.h"

/* The patterns by hand of one list and scope, with those of the batch. */
struct pattern_total {
	uint64_t whose, count, bytes;
};

/* Used between db_begin_change() and db_end_change(). */
struct amendment {
	const struct view *view;
	struct batch batch; /* the caller may add what must be saved with them */
	struct catalog catalog; /* after amendment_begin(), only the records that it has touched */
	bool changes_lists; /* it has a record in its batch, so the view will be out of date */
	struct snapshot *snapshot;
	struct listing_finder finder;
	struct buf key, value;
	json_t *pending; /* row key -> listing, for those already in the batch */
	struct wide_guard *guard;
	struct pattern_total patterns;
	struct list chosen; /* what amendment_choose() was last given */
};

/* On failure too, it must be freed. */
int amendment_begin(struct amendment *amendment, const struct view *view, struct error *err);
/* The same, for a caller that looks through `catalog`. Its cost grows with the number of lists. */
int amendment_begin_with_catalog(struct amendment *amendment, const struct view *view, struct error *err);
void amendment_free(struct amendment *amendment);

/* Makes the list as list_choose() gave it, for the listings that follow. */
int amendment_choose(struct amendment *amendment, const struct list *list, struct error *err);

/* The checks that every listing passes, wherever it comes from. A listing that fails them gives EINVAL. */
int amendment_validate(struct amendment *amendment, const struct listing *listing, struct error *err);

/* The entry's newest listing, in the batch or the store, valid until the next call. Returns 1, 0 if none, or -1. */
int amendment_last(struct amendment *amendment, const struct listing *wanted, struct listing *listing_r,
		   struct error *err);

/* Adds a valid listing that supersedes the entry's newest. */
int amendment_put(struct amendment *amendment, const struct listing *listing, struct error *err);

int amendment_commit(struct amendment *amendment, struct error *err);
