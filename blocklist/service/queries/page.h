/* What the paged queries share: `limit`, `cursor`, `for` and `search`. */
#pragma once

#include "blocklist/service/core/request.h"

#define PAGE_PARAMETERS \
	{ "for", TYPE_SCOPE_FILTER }, { "limit", TYPE_COUNT }, \
	{ \
		"cursor" \
	}

struct page {
	const struct request *request;
	uint64_t rows_left, effort; /* the rows that may yet be given, and read */
	struct buf from; /* the place of the first row to read; empty at the start */
	struct slice scope; /* only what belongs to this mailbox, or this domain and its mailboxes, is given */
	bool any;
	struct buf search, scratch; /* the first is in lower case */
	struct entry spelt; /* the search as an entry, if it is one */
};

/* It must be freed, also after a failure. */
int page_open(struct page *page, const struct request *request, struct error *err);
void page_free(struct page *page);

/* Whether a row for that scope, which is empty for the site, is asked for. */
bool page_wants(const struct page *page, struct slice scope);
/* Whether the entry holds the search, if there is one, as it is stored or in Unicode. Returns 1, 0 or -1. */
int page_finds(struct page *page, struct slice entry, struct error *err);

/*
 * Is called for each row that is read, with its place in any bytes that the query likes. Returns 1 if the page goes on,
 * having counted it if the row is `wanted`; 0 if the next page starts with this row; or -1.
 */
int page_reach(struct page *page, struct slice place, bool wanted, struct error *err);
