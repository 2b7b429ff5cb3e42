/* The queries of the audit trail. */
#include "blocklist/service/queries/audit.h"

#include "base/units.h"
#include "base/words.h"
#include "blocklist/mail/scope.h"
#include "blocklist/service/queries/page.h"
#include "blocklist/service/site/merge.h"
#include "blocklist/service/site/packed.h"
#include "blocklist/state/audit/summary.h"
#include "blocklist/state/audit/writer.h"

/* As bytes, a record's place is that of audit_place_of(). */
#define PLACE_BYTES 16
/* A count reads no more records than this. */
#define COUNT_EFFORT 250000

struct giver {
	struct page page;
	bool is_full;
};

struct audit_query audit_range_of(const struct request *request, uint64_t usual_span)
{
	uint64_t until = request_number(request, "until"), end = until ? until : env_now(request->view->env);

	/* Times are shown to the second, so one that was copied from the output must take in the whole of it. */
	if (json_object_get(request->parameters, "until") && until % SECOND == 0)
		until += SECOND - 1;
	return (struct audit_query){
		.list = request_string(request, "list"),
		.since = request_number_or(request, "since", usual_span ? less_or_zero(end, usual_span) : 0),
		.until = until,
	};
}

/* A list that has been dropped can still have records, so only now is an unknown one a mistake. */
static int found_nothing(const struct request *request, const struct audit_query *range, struct error *err)
{
	return range->list ? view_check_name(request->view, range->list, err) : 0;
}

/* The trail's reader can be stopped only by a failure, so a page that is full says that it is none. */
static int reach_record(struct giver *giver, const struct audit_record *record, bool wanted, struct error *err)
{
	struct page *page = &giver->page;
	const struct slice scope = page->request->caller.scope;
	char place[PLACE_BYTES];

	save_be64(place, record->id.time);
	save_be32(place + 8, record->id.sequence);
	save_be32(place + 12, record->id.host);
	if (page->from.len && memcmp(place, page->from.data, PLACE_BYTES) > 0)
		return 0;

	int more = page_reach(page, slice_make(place, PLACE_BYTES), wanted, err);

	giver->is_full = more == 0;
	if (more <= 0)
		return -1;
	if (wanted && request_give(page->request,
				   page->request->type == &audit_packed_request ? packed_record(*record, scope)
										: audit_record_json(record, scope.len),
				   err) < 0)
		return -1;
	/* Without a next page to find, a sparse trail is not read on. */
	giver->is_full = !page->rows_left && !page->request->next;
	return giver->is_full ? -1 : 0;
}

static bool may_see(const struct request *request, const struct audit_record *record)
{
	/* To find it by its list would tell a customer which list is another's. */
	bool is_secret = record->because_of.len && request->caller.scope.len && request_string(request, "list");

	return audit_record_is_for(record, request_text(request, "for")) && !is_secret;
}

static int give_record(void *context, const struct audit_record *record, struct error *err)
{
	return reach_record(context, record, may_see(((struct giver *)context)->page.request, record), err);
}

static int pass_record(void *giver, const struct audit_record *record, struct error *err)
{
	return reach_record(giver, record, false, err);
}

static int give_records(struct giver *giver, struct audit_query *range, struct error *err)
{
	const struct page *page = &giver->page;

	if (page->from.len && page->from.len != PLACE_BYTES)
		return error_code(err, EINVAL, "the cursor is not one that a page of verdicts gave");
	if (page->from.len && (!range->until || load_be64(page->from.data) < range->until))
		range->until = load_be64(page->from.data);
	range->pass = pass_record;
	if (audit_each(page->request->view->store, range, give_record, giver, err) < 0 && !giver->is_full)
		return -1;
	return page->any || giver->is_full || page->from.len ? page->any : found_nothing(page->request, range, err);
}

static int read_actions(struct slice names, unsigned *actions_r, struct error *err)
{
	while (names.len) {
		struct slice name = before_first(names, ',');
		enum action action;

		if (!action_from_name(trim_blanks(name), &action) || action < ACTION_LOG || action > ACTION_REJECT)
			return error_code(err, EINVAL,
					  "no record has the action '%.*s'; "
					  "give reject, discard, tempfail, quarantine, tag or log",
					  SLICE_ARGS(name));
		*actions_r |= 1U << action;
		names = slice_skip(names, name.len + (name.len < names.len));
	}
	return 0;
}

static int read_filters(const struct request *request, struct audit_query *query_r, struct error *err)
{
	struct slice client = request_text(request, "client");
	struct network network;
	const char *flaw = network_parse(client, &network);

	*query_r = audit_range_of(request, 0);
	query_r->sender = request_string(request, "sender");
	query_r->recipient = request_string(request, "recipient");
	query_r->client = request_string(request, "client");
	query_r->login = request_string(request, "login");
	query_r->partial = request_flag(request, "partial");
	if (query_r->login && query_r->partial && request->caller.scope.len)
		return error_code(err, EPERM, "a token with a scope cannot search for a part of a login");
	if (json_object_get(request->parameters, "shadow"))
		query_r->mode = request_flag(request, "shadow") ? AUDIT_SHADOW : AUDIT_ENFORCED;
	/* Another delimiter may part two people, as in ann and ann-marie, so for a token's scope it starts no tag. */
	if (query_r->recipient && !request->caller.scope.len)
		query_r->delimiters = request->view->config->all_delimiters;
	if (!query_r->recipient)
		query_r->recipient = request_string(request, "for");
	if (flaw && (has_char(client, '/') || (!query_r->partial && consists_of(client, "0123456789."))))
		return error_code(err, EINVAL, "the client '%.60s' is no IP address or network: %s", client.data, flaw);
	return read_actions(request_text(request, "action"), &query_r->actions, err);
}

static int run_audit(struct request *request, struct error *err)
{
	struct audit_query range;
	struct giver giver = { 0 };

	if (request_flag(request, "fleet"))
		return site_merge_records(request, &audit_packed_request, err);

	int found = read_filters(request, &range, err) < 0 || page_open(&giver.page, request, err) < 0
			    ? -1
			    : give_records(&giver, &range, err);

	page_free(&giver.page);
	return found;
}

struct tally {
	const struct request *request;
	json_int_t read, count;
};

static int tally_other(void *context, const struct audit_record *record, struct error *err)
{
	((struct tally *)context)->read++;
	return 0;
}

static int tally_record(void *context, const struct audit_record *record, struct error *err)
{
	struct tally *tally = context;

	tally->count += may_see(tally->request, record);
	return tally_other(tally, record, err);
}

static int run_audit_count(struct request *request, struct error *err)
{
	struct tally tally = { request };
	struct audit_query query;

	if (request_flag(request, "fleet"))
		return site_merge_sums(request, request->type, err);
	if (read_filters(request, &query, err) < 0)
		return -1;
	query.effort = COUNT_EFFORT;
	query.pass = tally_other;
	if (audit_each(request->view->store, &query, tally_record, &tally, err) < 0)
		return -1;
	return request_answer(request, json_pack("{sI sb}", "count", tally.count, "exact", tally.read < COUNT_EFFORT),
			      err);
}

static int run_report(struct request *request, struct error *err)
{
	struct audit_query range = audit_range_of(request, 7 * DAY);
	json_t *summary;

	if (request_flag(request, "fleet"))
		return site_merge_sums(request, &report_page_request, err);
	if (audit_summarize(request->view->store, &range, request_number_or(request, "top", 10), &summary, err) < 0 ||
	    request_answer(request, summary, err) < 0)
		return -1;
	return json_get_count(summary, "verdicts") ? 1 : found_nothing(request, &range, err);
}

static int run_audit_drain(struct request *request, struct error *err)
{
	if (request->service->audit)
		audit_writer_drain(request->service->audit);
	return 0;
}

#define FILTER_PARAMETERS \
	{ "sender" }, { "recipient" }, { "client" }, { "login" }, { "action" }, { "shadow", TYPE_FLAG }, \
		{ "partial", TYPE_FLAG }, AUDIT_RANGE_PARAMETERS

/* `for` is about the recipient. */
const struct request_type audit_request = {
	"audit", RIGHT_READ, COST_SCAN, RESULT_PAGES, PARAMETERS(FILTER_PARAMETERS, PAGE_PARAMETERS), run_audit,
};

const struct request_type audit_packed_request = {
	"audit-packed",
	RIGHT_READ,
	COST_SCAN,
	RESULT_PAGES,
	PARAMETERS(FILTER_PARAMETERS, PAGE_PARAMETERS),
	run_audit,
	.hosts_may_ask = true,
};

const struct request_type audit_count_request = {
	"audit-count",
	RIGHT_READ,
	COST_SCAN,
	RESULT_OBJECT,
	PARAMETERS(FILTER_PARAMETERS, { "for", TYPE_SCOPE_FILTER }),
	run_audit_count,
	.hosts_may_ask = true,
};

const struct request_type report_request = {
	"report",   RIGHT_OWNER, COST_SCAN, RESULT_OBJECT, PARAMETERS({ "top", TYPE_COUNT }, AUDIT_RANGE_PARAMETERS),
	run_report,
};

/* It returns once a snapshot would show every verdict so far. */
const struct request_type audit_drain_request = {
	"audit-drain", RIGHT_OWNER, COST_CHANGE, RESULT_OBJECT, NULL, run_audit_drain,
};
