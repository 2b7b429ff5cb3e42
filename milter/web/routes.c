#include "milter/web/routes.h"

#include <stdlib.h>

#include "base/words.h"
#include "blocklist/service/core/request.h"
#include "blocklist/service/status.h"
#include "blocklist/state/audit/writer.h"
#include "milter/mail/session.h"
#include "milter/web/assets.h"

static int give(struct call *call, json_t *output, struct error *err)
{
	return (call->output = output) ? 0 : error_no_memory(err);
}

int route_call(struct call *call, const char *name, struct error *err)
{
	const struct request_type *type = request_find(slice_of(name), err);
	struct slice key = before_first(after_last(slice_of(call->route->path), '{'), '}');

	if (!type)
		return -1;
	if (strchr(call->route->path, '{')) {
		if (json_object_getn(call->input, key.data, key.len))
			return error_code(err, EINVAL, "'%.*s' is unknown here, since the path gives it",
					  SLICE_ARGS(key));
		if (json_object_setn_new(call->input, key.data, key.len, json_text(slice_of(call->part))) < 0)
			return error_no_memory(err);
	}
	return request_call(call->web->service, caller_of_token(&call->token), type, call->input, &call->output, err);
}

static int get_file(struct call *call, struct error *err)
{
	const char *path = call->route->path;

	if (asset_reply(strchr(path, '{') ? call->part : path[1] ? path + 1 : "index.html", call->reply))
		return 0;
	return error_code(err, ENOENT, "there is no such file");
}

static int get_health(struct call *call, struct error *err)
{
	AUTO(view_release) struct view *view = db_view(call->web->service->db);
	bool healthy = sessions_are_served();
	struct audit_counters audit;

	audit_writer_get_counters(call->web->service->audit, &audit);
	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++)
		healthy &= !list->bulk || !bulk_failure(list->bulk);
	if (healthy) {
		struct slice probe = slice_of("health@bloomgate.invalid");
		AUTO(judge_destroy) struct judge *judge = NULL;
		struct verdict verdict;

		if (judge_create(&judge, err) < 0)
			return -1;
		judge_addresses(judge, view, ROLE_ENVELOPE, &probe, 1, &verdict);
		healthy = !verdict_in_doubt(&verdict);
	}
	if (healthy)
		return give(call,
			    json_pack("{sb ss*}", "healthy", true, "warning",
				      audit.losing ? "audit records are being lost; the log has the cause" : NULL),
			    err);
	call->reply->status = 503;
	return error_set(err, "mail cannot be judged; bloomgate doctor gives the cause");
}

static int get_metrics(struct call *call, struct error *err)
{
	metrics_reply(call->web, call->reply);
	return 0;
}

static int get_token(struct call *call, struct error *err)
{
	return give(call, token_json(&call->token), err);
}

static int post_entry(struct call *call, struct error *err)
{
	const json_t *given = json_object_get(call->input, "verb");
	const char *name = given && !json_is_null(given) ? json_get_text(call->input, "verb").data : "add";

	for (enum listing_verb verb = 0; verb < LISTING_VERBS; verb++) {
		if (strcmp(name, listing_verb_name(verb)) != 0)
			continue;
		json_object_del(call->input, "verb");
		return route_call(call, listing_verb_name(verb), err);
	}
	return error_code(err, EINVAL, "'verb' must be add, remove, except or forget");
}

static int post_undo(struct call *call, struct error *err)
{
	struct slice id = slice_make(call->part, strlen(call->part));

	if (!is_number(id) || id.len > 18)
		return error_code(err, ENOENT, "there is no change %s", call->part);
	return route_call(call, "undo", err);
}

static int post_remedy(struct call *call, struct error *err)
{
	if (route_call(call, call->route->request, err) < 0)
		return -1;
	if (json_get_flag(call->output, "done"))
		return 0;
	call->reply->status = 409;
	return json_merge(call->output, json_pack("{sO}", "error", json_object_get(call->output, "message")), err);
}

const struct route routes[] = {
	{ "GET", "/", NULL, get_file },
	{ "GET", "/page/{file}", NULL, get_file },
	{ "GET", "/openapi.json", NULL, get_file },
	{ "GET", "/healthz", NULL, get_health },
	{ "GET", "/metrics", NULL, get_metrics, RIGHT_READ | RIGHT_SITE },
	{ "GET", "/v1/token", NULL, get_token, RIGHT_READ },
	{ "GET", "/v1/status", "status" },
	{ "GET", "/v1/fleet", "fleet-status" },
	{ "GET", "/v1/report", "report-page" },
	{ "GET", "/v1/check", "check" },
	{ "GET", "/v1/why", "why" },
	{ "POST", "/v1/why", "why" },
	{ "POST", "/v1/let-through", "let-through", post_remedy },
	{ "POST", "/v1/block", "block", post_remedy },
	{ "GET", "/v1/lists", "lists" },
	{ "GET", "/v1/lists/{list}/entries", "show" },
	{ "POST", "/v1/lists/{list}/entries", "add", post_entry },
	{ "GET", "/v1/allowed", "allowed" },
	{ "GET", "/v1/triggers", "triggers" },
	{ "GET", "/v1/audit", "audit" },
	{ "GET", "/v1/audit/count", "audit-count" },
	{ "GET", "/v1/changes", "changes" },
	{ "POST", "/v1/changes/{id}/undo", "undo", post_undo },
	{ 0 },
};
