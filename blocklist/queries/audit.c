/* The queries of the audit trail. */
#include "base/units.h"
#include "blocklist/audit/summary.h"
#include "blocklist/queries/query.h"

struct giver {
	const struct query *query;
	bool any;
};

static int read_count(const struct query *query, const char *key, uint64_t *count, struct error *err)
{
	const char *text = query_text(query, key);

	return text && parse_count(text, count, err) < 0 ? error_code(err, EINVAL, "--%s: %s", key, err->text) : 0;
}

/* `usual_since` may be NULL. */
static int read_range(const struct query *query, const char *usual_since, struct audit_query *range, struct error *err)
{
	const char *since = query_text(query, "since"), *until = query_text(query, "until");
	uint64_t now = env_now(query->view->env);

	if (until && parse_moment(until, now, &range->until, err) < 0)
		return error_code(err, EINVAL, "--until: %s", err->text);
	if ((since || usual_since) &&
	    parse_moment(since ? since : usual_since, !since && until ? range->until : now, &range->since, err) < 0)
		return error_code(err, EINVAL, "--since: %s", err->text);
	/* Times are shown to the second, so one that was copied from the output must take in the whole of it. */
	if (until && range->until % SECOND == 0)
		range->until += SECOND - 1;
	range->list = query_text(query, "list");
	return 0;
}

/* A list that has been dropped can still have records, so only now is an unknown one a mistake. */
static int found_nothing(const struct query *query, const struct audit_query *range, struct error *err)
{
	return range->list && !view_require(query->view, range->list, err) ? -1 : 0;
}

static int give_record(void *context, const struct audit_record *record, struct error *err)
{
	struct giver *records = context;

	records->any = true;
	return query_give(records->query, audit_record_json(record), err);
}

int query_audit(const struct query *query, struct error *err)
{
	struct audit_query range = { query_text(query, "sender"), query_text(query, "recipient"), .limit = UINT64_MAX };
	struct giver records = { query };

	if (read_range(query, NULL, &range, err) < 0 || read_count(query, "limit", &range.limit, err) < 0 ||
	    (range.limit && audit_each(query->view->store, &range, give_record, &records, err) < 0))
		return -1;
	return records.any ? 1 : found_nothing(query, &range, err);
}

int query_report(const struct query *query, struct error *err)
{
	struct audit_query range = { 0 };
	uint64_t top = 10;
	json_t *summary;

	if (read_range(query, "7d", &range, err) < 0 || read_count(query, "top", &top, err) < 0 ||
	    audit_summarize(query->view->store, &range, top, &summary, err) < 0)
		return -1;
	int found = json_get_count(summary, "verdicts") ? 1 : found_nothing(query, &range, err);

	if (found < 0)
		json_decref(summary);
	return found < 0 || query_give(query, summary, err) < 0 ? -1 : found;
}
