/* Whatever only reads, written once. A query gives rows of data, which a command or a socket then only translates. */
#pragma once

#include "base/json.h"
#include "blocklist/lists/view.h"

/* The row is borrowed, and has the keys of the command's --json. */
typedef int query_row_taker(void *context, json_t *row, struct error *err);

struct query {
	const struct view *view;
	const json_t *request; /* the command's options, as text under their names; its argument is "query" */
	query_row_taker *take;
	void *context;
	/* If not NULL, a paged query that stops at its `limit` with rows to spare appends the `cursor` of the rest. */
	struct buf *next;
};

/* Returns 1, 0 if it found nothing, or -1. A request that is wrong gives EINVAL, and an unknown list ENOENT. */
typedef int query_function(const struct query *query, struct error *err);

/* A list that cannot be read has a row of only `list` and `error`. */
query_function query_lists;
/*
 * These three are paged: they take `limit` and `cursor`. With `within`, a mailbox or a domain with its mailboxes, they
 * give only what belongs to that scope. `for` does the same for a caller who may see everything.
 */
/* sender, recipient, list, since, until. `within` is about the recipient. */
query_function query_audit;
/* query (the list); search, for, by-hand, unused. With `within`, no feed and no site-wide listing is shown. */
query_function query_show;
/* list, author, since, for; id, for just that change. */
query_function query_changes;
/* list, since, until, top. One row. */
query_function query_report;
/* query; dir and config, which the commands that it advises repeat. One row. */
query_function query_why;
/* query; as, for, list. One row. */
query_function query_check;

/* NULL if it was not given. */
static inline const char *query_text(const struct query *query, const char *key)
{
	return json_string_value(json_object_get(query->request, key));
}

/* Takes over the row, in which NULL counts as lack of memory. */
static inline int query_give(const struct query *query, json_t *row, struct error *err)
{
	int result = row ? query->take(query->context, row, err) : error_no_memory(err);

	json_decref(row);
	return result;
}
