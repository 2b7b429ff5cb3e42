/* What the paged queries share: `limit`, `cursor`, `for` and `within`. */
#pragma once

#include "blocklist/queries/query.h"

struct page {
	const struct query *query;
	uint64_t rows_left, effort; /* the rows that may yet be given, and read */
	struct buf from; /* the place of the first row to read; empty at the start */
	struct entry scope, within; /* each has a `len` of 0 if it was not given */
	bool any;
};

/* It must be freed, also after a failure. */
int page_open(struct page *page, const struct query *query, struct error *err);
void page_free(struct page *page);

/* Whether a row for that scope, which is empty for the site, is asked for. */
bool page_wants(const struct page *page, struct slice scope);

/*
 * Is called for each row that is read, with its place in any bytes that the query likes. Returns 1 if the page goes on,
 * having counted it if the row is `wanted`; 0 if the next page starts with this row; or -1.
 */
int page_reach(struct page *page, struct slice place, bool wanted, struct error *err);

/* An option as parse_count() reads it. If it was not given, `*count` stays. */
int query_count(const struct query *query, const char *key, uint64_t *count, struct error *err);
