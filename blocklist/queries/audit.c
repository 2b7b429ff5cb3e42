/* The queries of the audit trail. */
#include "blocklist/queries/audit.h"

#include "base/units.h"
#include "base/words.h"
#include "blocklist/address/scope.h"
#include "blocklist/audit/summary.h"
#include "blocklist/queries/page.h"

/* A record's place is its time and sequence, which sort the oldest first. */
#define PLACE_BYTES 12

struct giver {
	struct page page;
	bool is_full;
};

int query_audit_range(const struct query *query, const char *usual_since, struct audit_query *range, struct error *err)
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

/* A mailbox's scope covers its tags only at +, and a domain's covers no subdomain. */
static bool is_within(const struct entry *scope, struct slice recipient)
{
	struct entry address;

	if (entry_parse(recipient, &address) || address.kind != ENTRY_ADDRESS)
		return false;
	if (scope_covers(entry_slice(scope), entry_slice(&address)))
		return true;

	struct slice user = before_first(entry_slice(&address), '+'), domain = after_last(entry_slice(&address), '@');

	return user.len + 1 + domain.len == scope->len && slice_starts_with(entry_slice(scope), user) &&
	       scope->text[user.len] == '@' && slice_equal(slice_skip(entry_slice(scope), user.len + 1), domain);
}

/* The trail's reader can be stopped only by a failure, so a page that is full says that it is none. */
static int reach_record(struct giver *giver, const struct audit_record *record, bool wanted, struct error *err)
{
	struct page *page = &giver->page;
	char place[PLACE_BYTES];

	save_be64(place, record->id.time);
	save_be32(place + 8, record->id.sequence);
	if (page->from.len && memcmp(place, page->from.data, PLACE_BYTES) > 0)
		return 0;

	int more = page_reach(page, slice_make(place, PLACE_BYTES), wanted, err);

	giver->is_full = more == 0;
	if (more <= 0)
		return -1;
	if (wanted && query_give(page->query, audit_record_json(record), err) < 0)
		return -1;
	/* Without a next page to find, a sparse trail is not read on. */
	giver->is_full = !page->rows_left && !page->query->next;
	return giver->is_full ? -1 : 0;
}

static int give_record(void *context, const struct audit_record *record, struct error *err)
{
	const struct entry *within = &((struct giver *)context)->page.within;

	return reach_record(context, record, !within->len || is_within(within, record->recipient), err);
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
	if (!range->recipient && page->within.len)
		range->recipient = page->within.text;
	range->pass = pass_record;
	if (audit_each(page->query->view->store, range, give_record, giver, err) < 0 && !giver->is_full)
		return -1;
	return page->any || giver->is_full || page->from.len ? page->any : found_nothing(page->query, range, err);
}

int query_audit(const struct query *query, struct error *err)
{
	struct audit_query range = { query_text(query, "sender"), query_text(query, "recipient") };
	struct giver giver = { 0 };
	int found = page_open(&giver.page, query, err) < 0 || query_audit_range(query, NULL, &range, err) < 0
			    ? -1
			    : give_records(&giver, &range, err);

	page_free(&giver.page);
	return found;
}

int query_report(const struct query *query, struct error *err)
{
	struct audit_query range = { 0 };
	uint64_t top = 10;
	json_t *summary;

	if (query_audit_range(query, "7d", &range, err) < 0 || query_count(query, "top", &top, err) < 0 ||
	    audit_summarize(query->view->store, &range, top, &summary, err) < 0)
		return -1;
	int found = json_get_count(summary, "verdicts") ? 1 : found_nothing(query, &range, err);

	if (found < 0)
		json_decref(summary);
	return found < 0 || query_give(query, summary, err) < 0 ? -1 : found;
}
