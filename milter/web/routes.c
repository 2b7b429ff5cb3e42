#include "milter/web/routes.h"

#include <stdlib.h>

#include "base/words.h"
#include "blocklist/queries/report_page.h"
#include "milter/mail/session.h"
#include "milter/sockets/figures.h"
#include "milter/web/access.h"
#include "milter/web/assets.h"

#define PAGE_ROWS 100
#define PAGE_ROWS_MAX 1000

static int append_row(void *rows, json_t *row, struct error *err)
{
	return json_push(rows, json_incref(row), err);
}

static int keep_row(void *context, json_t *row, struct error *err)
{
	struct call *call = context;

	json_decref(call->output);
	call->output = json_incref(row);
	return 0;
}

static int give(struct call *call, json_t *output, struct error *err)
{
	json_decref(call->output);
	return (call->output = output) ? 0 : error_no_memory(err);
}

static int set_input(struct call *call, const char *key, json_t *value, struct error *err)
{
	return json_object_set_new(call->input, key, value) < 0 ? error_no_memory(err) : 0;
}

static int require_input(const struct call *call, const char *key, struct error *err)
{
	return json_get_text(call->input, key).len ? 0 : error_code(err, EINVAL, "'%s' is needed", key);
}

static int ask_one(struct call *call, query_function *run, struct error *err)
{
	return run(&(struct query){ call->view, call->input, keep_row, call }, err) < 0 ? -1 : 0;
}

static int ask_all(struct call *call, query_function *run, struct buf *next, struct error *err)
{
	if (give(call, json_pack("{s[]}", "items"), err) < 0)
		return -1;

	struct query query = { call->view, call->input, append_row, json_object_get(call->output, "items"),
			       .next = next };

	return run(&query, err) < 0 ? -1 : 0;
}

static int ask_page(struct call *call, query_function *run, struct error *err)
{
	const char *text = json_string_value(json_object_get(call->input, "limit"));
	AUTO(buf_free) struct buf next = { 0 };
	uint64_t limit = PAGE_ROWS;

	if (text && (parse_count(text, &limit, err) < 0 || !limit))
		return error_code(err, EINVAL, "'limit' must be a number from 1 to %d", PAGE_ROWS_MAX);
	if (set_input(call, "limit", json_sprintf("%d", limit < PAGE_ROWS_MAX ? (int)limit : PAGE_ROWS_MAX), err) < 0 ||
	    ask_all(call, run, &next, err) < 0 || buf_check(&next, err) < 0)
		return -1;
	return json_merge(call->output, json_pack("{ss?}", "next", next.len ? buf_string(&next) : NULL), err);
}

static int operate(struct call *call, struct error *err)
{
	struct daemon *daemon = call->web->daemon;

	/* A view that is held would keep the old lists in memory while this waits its turn. */
	view_release(&call->view);
	json_decref(call->output);
	call->output = NULL;
	return operation_run(&(struct operation_context){ daemon->db, daemon->audit, call->token.name }, call->input,
			     &call->output, err);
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
	bool healthy = sessions_are_served();

	for (const struct list *list = call->view->lists; list < call->view->lists + call->view->list_count; list++)
		healthy &= !list->bulk || !bulk_failure(list->bulk);
	if (healthy) {
		struct slice probe = slice_of("health@bloomgate.invalid");
		AUTO(judge_destroy) struct judge *judge = NULL;
		struct verdict verdict;

		if (judge_create(&judge, err) < 0)
			return -1;
		judge_addresses(judge, call->view, ROLE_ENVELOPE, &probe, 1, &verdict);
		healthy = !verdict_in_doubt(&verdict);
	}
	if (healthy)
		return give(call, json_pack("{sb}", "healthy", true), err);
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

static int get_status(struct call *call, struct error *err)
{
	return give(call, status_report(call->web->daemon), err);
}

static int get_report(struct call *call, struct error *err)
{
	return ask_one(call, query_report_page, err);
}

static int get_check(struct call *call, struct error *err)
{
	if (require_input(call, "address", err) < 0 ||
	    set_input(call, "query", json_incref(json_object_get(call->input, "address")), err) < 0 ||
	    ask_one(call, query_check, err) < 0)
		return -1;
	if (call_is_scoped(call) && json_object_get(call->output, "error"))
		return json_merge(call->output, json_pack("{ss}", "error", "a lookup failed"), err);
	return 0;
}

static int get_why(struct call *call, struct error *err)
{
	if (require_input(call, "query", err) < 0 || ask_one(call, query_why, err) < 0)
		return -1;
	return call_is_scoped(call) ? access_redact_why(call, err) : 0;
}

static int get_lists(struct call *call, struct error *err)
{
	if (!call_is_scoped(call))
		return ask_all(call, query_lists, NULL, err);
	return give(call,
		    json_pack("{s[{ss ss} {ss ss}]}", "items", "list", "allow", "action",
			      action_name(view_find_or_default(call->view, "allow").settings.action), "list", "local",
			      "action", action_name(view_find_or_default(call->view, "local").settings.action)),
		    err);
}

/* `local` and `allow` need no making, so they are never unknown. */
static int require_list(const struct call *call, struct error *err)
{
	return access_has_list(slice_of(call->part)) || view_require(call->view, call->part, err) ? 0 : -1;
}

static int get_entries(struct call *call, struct error *err)
{
	if (require_list(call, err) < 0 || set_input(call, "query", json_string(call->part), err) < 0)
		return -1;
	if (!view_find(call->view, call->part))
		return give(call, json_pack("{s[] sn}", "items", "next"), err);
	return ask_page(call, query_show, err);
}

static int post_entry(struct call *call, struct error *err)
{
	const json_t *verb = json_object_get(call->input, "verb");
	const char *name = verb ? json_string_value(verb) : "add";

	if (require_list(call, err) < 0 || require_input(call, "entry", err) < 0)
		return -1;
	/* The verb becomes the name of an operation, so no other may pass. */
	if (!consists_of(slice_of(name), "abcdefghijklmnopqrstuvwxyz") ||
	    !is_one_of(slice_of(name), "add remove except forget"))
		return error_code(err, EINVAL, "'verb' must be add, remove, except or forget");
	if (json_object_get(call->input, "for") && !json_get_text(call->input, "for").len)
		return error_code(err, EINVAL, "'for' is empty; leave it out to change the list for the whole site");
	if (json_merge(call->input,
		       json_pack("{ss ss s[O]}", "op", name, "list", call->part, "entries",
				 json_object_get(call->input, "entry")),
		       err) < 0)
		return -1;
	return operate(call, err);
}

static int get_audit(struct call *call, struct error *err)
{
	const json_t *scope = json_object_get(call->input, "for");

	if (scope && set_input(call, "within", json_deep_copy(scope), err) < 0)
		return -1;
	return ask_page(call, query_audit, err);
}

static int get_changes(struct call *call, struct error *err)
{
	return ask_page(call, query_changes, err);
}

static int post_undo(struct call *call, struct error *err)
{
	errno = 0;

	json_int_t id = strtoll(call->part, NULL, 10);
	bool known = is_number(slice_of(call->part)) && !errno && id > 0;

	if (known && (set_input(call, "id", json_string(call->part), err) < 0 || ask_one(call, query_changes, err) < 0))
		return -1;
	if (!call->output)
		return error_code(err, ENOENT, "there is no change %s", call->part);
	if (json_merge(call->input, json_pack("{ss sI}", "op", "undo", "id", id), err) < 0)
		return -1;
	return operate(call, err);
}

const struct route routes[] = {
	{ "GET", "/", ACCESS_PUBLIC, HTTP_LOOKUPS, "", get_file },
	{ "GET", "/page/{file}", ACCESS_PUBLIC, HTTP_LOOKUPS, "", get_file },
	{ "GET", "/openapi.json", ACCESS_PUBLIC, HTTP_LOOKUPS, "", get_file },
	{ "GET", "/healthz", ACCESS_PUBLIC, HTTP_LOOKUPS, "", get_health },
	{ "GET", "/metrics", ACCESS_READ_SITE, HTTP_SCANS, "", get_metrics },
	{ "GET", "/v1/token", ACCESS_READ, HTTP_LOOKUPS, "", get_token },
	{ "GET", "/v1/status", ACCESS_READ_SITE, HTTP_LOOKUPS, "", get_status },
	{ "GET", "/v1/report", ACCESS_READ_SITE, HTTP_SCANS, "since until list top cursor", get_report },
	{ "GET", "/v1/check", ACCESS_READ, HTTP_LOOKUPS, "address as for", get_check },
	{ "GET", "/v1/why", ACCESS_READ, HTTP_SCANS, "query as for", get_why },
	{ "GET", "/v1/lists", ACCESS_READ, HTTP_SCANS, "", get_lists },
	{ "GET", "/v1/lists/{list}/entries", ACCESS_READ, HTTP_SCANS, "search for limit cursor", get_entries },
	{ "POST", "/v1/lists/{list}/entries", ACCESS_WRITE, HTTP_CHANGES, "entry verb reason expires for allow_wide do",
	  post_entry },
	{ "GET", "/v1/audit", ACCESS_READ, HTTP_SCANS, "sender recipient list since until for limit cursor",
	  get_audit },
	{ "GET", "/v1/changes", ACCESS_READ, HTTP_SCANS, "list author since for limit cursor", get_changes },
	{ "POST", "/v1/changes/{id}/undo", ACCESS_WRITE, HTTP_CHANGES, "force", post_undo },
	{ 0 },
};
