/*
 * `report` in bounded time: it sums up the newest records of the period. If older ones remain, its `next` is the cursor
 * that sums up those, and else null.
 */
#include "blocklist/service/core/request.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/words.h"
#include "blocklist/service/queries/audit.h"
#include "blocklist/service/queries/page.h"
#include "blocklist/service/site/merge.h"
#include "blocklist/state/audit/summary.h"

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

static int run_report_page(struct request *request, struct error *err)
{
	const char *cursor = request_string(request, "cursor");
	struct audit_query range = audit_range_of(request, 7 * DAY);
	AUTO(json_decrefp) json_t *summary = NULL;
	struct reach reach = { 0 };
	uint64_t top = request_number_or(request, "top", 10);

	if (top > TOP_MAX)
		return error_code(err, EINVAL, "top must be a number up to %d", TOP_MAX);
	if (request_flag(request, "fleet"))
		return site_merge_sums(request, request->type, err);
	if (cursor && read_cursor(cursor, &range, err) < 0)
		return -1;
	/* The records of every list count, since they all have to be read. */
	range.list = NULL;
	range.limit = cursor ? LATER_RECORDS : FIRST_RECORDS;
	if (audit_each(request->view->store, &range, note_record, &reach, err) < 0)
		return -1;

	bool is_cut = reach.records == range.limit && reach.oldest > range.since;
	struct audit_query page = { .list = request_string(request, "list"),
				    .since = is_cut ? reach.oldest : range.since,
				    .until = range.until };

	if (audit_summarize(request->view->store, &page, top, &summary, err) < 0)
		return -1;

	bool found = json_get_count(summary, "verdicts");

	if (!found && !cursor && !is_cut && page.list && view_check_name(request->view, page.list, err) < 0)
		return -1;
	if (json_object_set_new(summary, "next",
				is_cut ? json_sprintf("%" PRIu64 "-%" PRIu64, range.since, reach.oldest - 1)
				       : json_null()) < 0)
		return error_no_memory(err);
	return request_answer(request, json_incref(summary), err) < 0 ? -1 : found;
}

const struct request_type report_page_request = {
	"report-page",
	RIGHT_READ | RIGHT_SITE,
	COST_SCAN,
	RESULT_OBJECT,
	PARAMETERS({ "top", TYPE_COUNT }, { "cursor" }, AUDIT_RANGE_PARAMETERS),
	run_report_page,
	.hosts_may_ask = true,
};
