#include "blocklist/queries/report_page.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/words.h"
#include "blocklist/audit/summary.h"
#include "blocklist/queries/audit.h"
#include "blocklist/queries/page.h"

/* The first page comes at once, and the later ones save round trips. */
#define FIRST_RECORDS 20000
#define LATER_RECORDS 100000
#define TOP_MAX 1000

static int read_cursor(const char *text, struct audit_query *range, struct error *err)
{
	struct slice since = before_first(slice_of(text), '-'), until = after_last(slice_of(text), '-');

	range->since = strtoull(since.data, NULL, 10);
	range->until = strtoull(until.data, NULL, 10);
	if (!is_number(since) || !is_number(until) || since.len + 1 + until.len != strlen(text) ||
	    range->since > range->until || range->until > INT64_MAX)
		return error_code(err, EINVAL, "that cursor was not given by this report");
	return 0;
}

struct reach {
	uint64_t records, oldest;
};

static int note_record(void *context, const struct audit_record *record, struct error *err)
{
	struct reach *reach = context;

	reach->records++;
	reach->oldest = record->id.time;
	return 0;
}

int query_report_page(const struct query *query, struct error *err)
{
	const char *cursor = query_text(query, "cursor");
	struct audit_query range = { .limit = cursor ? LATER_RECORDS : FIRST_RECORDS };
	AUTO(json_decrefp) json_t *summary = NULL;
	struct reach reach = { 0 };
	uint64_t top = 10;

	if (query_count(query, "top", &top, err) < 0 || top > TOP_MAX)
		return error_code(err, EINVAL, "top must be a number up to %d", TOP_MAX);
	if ((cursor ? read_cursor(cursor, &range, err) : query_audit_range(query, "7d", &range, err)) < 0)
		return -1;
	/* The records of every list count, since they all have to be read. */
	range.list = NULL;
	if (audit_each(query->view->store, &range, note_record, &reach, err) < 0)
		return -1;

	bool is_cut = reach.records == range.limit && reach.oldest > range.since;
	struct audit_query page = { .list = query_text(query, "list"),
				    .since = is_cut ? reach.oldest : range.since,
				    .until = range.until };

	if (audit_summarize(query->view->store, &page, top, &summary, err) < 0)
		return -1;

	bool found = json_get_count(summary, "verdicts");

	if (!found && !cursor && !is_cut && page.list && !view_require(query->view, page.list, err))
		return -1;
	if (json_object_set_new(summary, "next",
				is_cut ? json_sprintf("%" PRIu64 "-%" PRIu64, range.since, reach.oldest - 1)
				       : json_null()) < 0)
		return error_no_memory(err);
	return query_give(query, json_incref(summary), err) < 0 ? -1 : found;
}
