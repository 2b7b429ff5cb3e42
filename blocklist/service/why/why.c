/* Explains what a person has asked about. */
#include "blocklist/service/why/why.h"

#include <stdlib.h>

#include "blocklist/service/queries/check.h"
#include "blocklist/service/why/advice.h"
#include "blocklist/service/why/explain.h"
#include "blocklist/service/why/other_hosts.h"
#include "blocklist/service/why/records.h"
#include "blocklist/state/audit/query.h"
#include "blocklist/state/hosts.h"

static int find_whereabouts(const struct request *request, struct audit_id id, struct explanation *explanation,
			    struct error *err)
{
	const struct view *view = request->view;
	struct whereabouts away = { id, id.host != audit_host(view->store),
				    id.time + view->config->audit_keep < env_now(view->env),
				    !view->config->fleet_url ||
					    json_array_size(json_object_get(request->reply, "missing_hosts")) };
	AUTO(buf_free) struct buf host = { 0 };
	int known = away.elsewhere ? host_name_of(view->store, id.host, &host, err) : 0;

	away.host = arena_text(&explanation->arena, known > 0 ? buf_slice(&host) : slice_of(""));
	explanation->whereabouts = arena_copy(&explanation->arena, &away, sizeof(away));
	return known < 0 ? -1 : 0;
}

static int explain_text(const struct request *request, struct slice text, struct explanation *explanation,
			struct error *err)
{
	struct question question;

	if (question_of(request, &question, err) < 0)
		return -1;
	if (explanation->kind == QUERY_CLIENT)
		question.role = roles_with(TRAIT_IP);
	if (explanation->confined && !role_is(question.role, TRAIT_SENDER))
		return error_code(err, EPERM, "this token can ask only about senders, and not about an IP address");
	if (explain_value(request->view, &request->caller, &question, text, explanation, err) < 0)
		return -1;
	return role_is(question.role, TRAIT_ADDRESS) ? other_hosts_add_latest(request, explanation, err) : 0;
}

/* The first that is still empty, or NULL. */
static struct explanation *next_explanation(struct explanation *last, struct error *err)
{
	while (last->next)
		last = last->next;
	if (!last->record && !last->whereabouts)
		return last;
	if ((last->next = malloc(sizeof(*last))))
		*last->next = (struct explanation){ .kind = last->kind, .confined = last->confined };
	else
		error_fill(err, ENOMEM, "out of memory");
	return last->next;
}

static int explain_past(const struct request *request, const struct past_verdict *past, struct explanation *explanation,
			struct error *err)
{
	bool other_feed = past->feed_differs && !past->record.by_hand;

	explanation->record_host = past->host;
	explanation->list_differs = (other_feed || past->settings_differ) && !past->record.because_of.len;
	if (explain_record(request->view, &request->caller, &past->record, explanation, err) < 0)
		return -1;
	/* This host's loads did not bring that entry. */
	if (other_feed)
		explanation->record_origin = (struct origin){ 0 };
	return 0;
}

static int explain_reference(const struct request *request, struct audit_id id, struct explanation *first,
			     struct error *err)
{
	struct past_verdict *records = NULL;
	struct explanation *explanation;

	if (records_of_reference(request, id, &first->arena, &records, err) < 0)
		return -1;
	if (!records && first->confined)
		return 0;
	if (!(explanation = next_explanation(first, err)))
		return -1;
	return records ? explain_past(request, records, explanation, err)
		       : find_whereabouts(request, id, explanation, err);
}

static int explain_queue_id(const struct request *request, struct slice queue_id, struct explanation *first,
			    struct error *err)
{
	struct past_verdict *records = NULL;

	if (records_of_queue_id(request, queue_id, &first->arena, &records, err) < 0)
		return -1;
	for (size_t count = 0; records && count < REFERENCES_MAX; records = records->next, count++) {
		struct explanation *explanation = next_explanation(first, err);

		if (!explanation || explain_past(request, records, explanation, err) < 0)
			return -1;
	}
	return 0;
}

static int explain_query(const struct request *request, const struct query *query, struct explanation *first,
			 struct error *err)
{
	if (query->kind != QUERY_REFERENCE && query->kind != QUERY_QUEUE_ID)
		return explain_text(request, query->text, first, err);
	if (query->kind == QUERY_QUEUE_ID && explain_queue_id(request, query->text, first, err) < 0)
		return -1;
	for (size_t i = 0; i < query->references.count; i++)
		if (explain_reference(request, query->references.items[i], first, err) < 0)
			return -1;
	return first->record || first->whereabouts ? 0 : records_missing(request, query, err);
}

int why_explain(const struct request *request, struct explanation *explanation_r, struct error *err)
{
	struct query query;
	bool found = false;

	*explanation_r = (struct explanation){ .confined = request->caller.scope.len > 0 };
	if (query_read(request_text(request, "query"), (unsigned)request_number(request, "as"), view_now(request->view),
		       &query, err) < 0)
		return -1;
	explanation_r->kind = query.kind;
	if (explain_query(request, &query, explanation_r, err) < 0)
		return -1;
	for (struct explanation *each = explanation_r; each; each = each->next) {
		advice_add(request, each);
		if (arena_check(&each->arena, err) < 0)
			return -1;
		found |= each->record || each->lists || each->sent || each->received;
	}
	return found;
}

static int run_why(struct request *request, struct error *err)
{
	AUTO(explanation_free) struct explanation explanation = { 0 };
	int found = why_explain(request, &explanation, err);

	return found < 0 || json_merge(request->reply, explanation_json(&explanation), err) < 0 ? -1 : found;
}

const struct request_type why_request = {
	"why",
	RIGHT_READ,
	COST_SCAN,
	RESULT_OBJECT,
	PARAMETERS({ "query", .required = true }, { "as", TYPE_ROLE }, { "for", TYPE_PARTY },
		   { "dir", .needs = RIGHT_OWNER }, { "config", .needs = RIGHT_OWNER }),
	run_why,
};
