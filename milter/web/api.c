/* Takes a request to its route, past the one check of its token, and turns the result into a reply. */
#include "base/log.h"
#include "base/words.h"
#include "milter/web/routes.h"

/* `part_r` is cut to one byte more than any name of a list. */
static bool path_matches(const char *pattern, const char *path, char part_r[LIST_NAME_MAX + 2])
{
	struct slice head = before_first(slice_of(pattern), '{');

	if (!pattern[head.len])
		return strcmp(pattern, path) == 0;
	if (!slice_starts_with(slice_of(path), head))
		return false;

	struct slice part = before_first(slice_of(path + head.len), '/');

	slice_copy(part, part_r, LIST_NAME_MAX + 2);
	return part.len && slice_equal(slice_of(part.data + part.len), after_last(slice_of(pattern), '}'));
}

/* Failing the method, a route that has the path. */
static const struct route *find_route(const struct http_request *request, char part_r[LIST_NAME_MAX + 2])
{
	const struct route *found = NULL;

	for (const struct route *route = routes; route->path; route++) {
		if (!path_matches(route->path, request->path, part_r))
			continue;
		if (strcmp(route->method, request->method) == 0)
			return route;
		found = route;
	}
	return found;
}

static int refuse_method(struct call *call, struct error *err)
{
	bool gets = false, posts = false;

	for (const struct route *route = routes; route->path; route++)
		if (strcmp(route->path, call->route->path) == 0)
			*(strcmp(route->method, "GET") == 0 ? &gets : &posts) = true;
	call->reply->header = "Allow";
	call->reply->header_value = !posts ? "GET, HEAD" : gets ? "GET, HEAD, POST" : "POST";
	call->reply->status = 405;
	return error_set(err, "this route takes only %s", call->reply->header_value);
}

static int authenticate(struct call *call, const struct http_request *request, struct error *err)
{
	struct slice secret = slice_of(request->authorization);
	bool has_token = take_prefix(&secret, "bearer ");
	struct db *db = call->web->service->db;
	int found =
		has_token ? token_find(db_store(db), slice_trim(secret), env_now(db_env(db)), &call->token, err) : 0;

	if (found)
		return found < 0 ? -1 : 0;
	call->reply->status = 401;
	call->reply->header = "WWW-Authenticate";
	call->reply->header_value = "Bearer realm=\"bloomgate\"";
	if (!has_token)
		return error_set(err, "a token is needed, in the header Authorization: Bearer TOKEN");
	call->reply->delay = throttle_failure(&call->web->wrong_tokens, request->client);
	return error_set(err, "the token is wrong, has expired or was revoked");
}

static int read_body(struct call *call, const struct http_request *request, struct error *err)
{
	struct slice body = without_byte_order_mark(buf_slice(&request->body));
	json_error_t problem;

	if (json_object_size(request->parameters))
		return error_code(err, EINVAL, "a POST takes no parameters; put them in its JSON body");
	call->input = body.len ? json_loadb(body.data, body.len, JSON_REJECT_DUPLICATES, &problem) : json_object();
	if (!call->input)
		return body.len ? error_code(err, EINVAL, "the body is not JSON: %s", problem.text)
				: error_no_memory(err);
	return json_is_object(call->input) ? 0 : error_code(err, EINVAL, "the body must be a JSON object");
}

static int read_input(struct call *call, const struct http_request *request, struct error *err)
{
	if (request->bad_parameters)
		return error_code(err, EINVAL, "%s", request->bad_parameters);
	if (strcmp(request->method, "GET") != 0)
		return read_body(call, request, err);
	call->input = json_incref(request->parameters);
	return call->route->request || !json_object_size(call->input)
		       ? 0
		       : error_code(err, EINVAL, "this route takes no parameters");
}

static const struct request_type *type_of(const struct route *route)
{
	struct error ignored;

	return route && route->request ? request_find(slice_of(route->request), &ignored) : NULL;
}

static int check_rights(const struct call *call, unsigned needs, struct error *err)
{
	const struct caller caller = caller_of_token(&call->token);

	return caller_check(&caller, needs, err);
}

static int dispatch(struct call *call, const struct http_request *request, struct error *err)
{
	if (!(call->route = find_route(request, call->part)))
		return error_code(err, ENOENT, "there is no such route; /openapi.json describes those that there are");
	if (strcmp(call->route->method, request->method) != 0)
		return refuse_method(call, err);

	const struct request_type *type = type_of(call->route);
	bool is_public = !call->route->request && !call->route->needs;

	if (!is_public && (authenticate(call, request, err) < 0 ||
			   check_rights(call, type ? type->needs : call->route->needs, err) < 0))
		return -1;
	if (request->too_large) {
		call->reply->status = 413;
		return error_set(err, "a body can have at most %s", format_size(HTTP_BODY_MAX).text);
	}
	if (!is_public && read_input(call, request, err) < 0)
		return -1;
	return call->route->run ? call->route->run(call, err) : route_call(call, call->route->request, err);
}

static unsigned status_of(const struct error *err)
{
	static const struct {
		int code;
		unsigned status;
	} statuses[] = { { EINVAL, 400 }, { E2BIG, 400 },  { EPERM, 403 },  { ENOENT, 404 },
			 { EBUSY, 409 },  { EEXIST, 409 }, { ESTALE, 409 }, { ETOOMANYREFS, 429 } };

	for (size_t i = 0; i < COUNT_OF(statuses); i++)
		if (err->code == statuses[i].code)
			return statuses[i].status;
	return 500;
}

static json_t *describe_failure(struct call *call, const struct error *err)
{
	const char *text = err->text;

	if (!call->reply->status)
		call->reply->status = status_of(err);
	if (call->reply->status == 500) {
		log_error("http", "%s", err->text);
		/* The cause names files and lists, which are the site's business. */
		if (call->token.scope[0] || !call->token.name[0])
			text = "the server could not do that; its log has the cause";
	}
	return json_pack("{so}", "error", json_text(slice_of(text)));
}

static void answer(void *context, const struct http_request *request, struct http_reply *reply)
{
	struct call call = { context, .reply = reply };
	struct error err;

	if (dispatch(&call, request, &err) < 0) {
		json_decref(call.output);
		call.output = describe_failure(&call, &err);
	}
	if (!reply->type) {
		reply->status = reply->status ? reply->status : 200;
		reply->type = "application/json";
		json_append_line(&reply->body, call.output);
	}
	json_decref(call.input);
	json_decref(call.output);
}

static enum http_pool choose_pool(const struct http_request *request)
{
	char part[LIST_NAME_MAX + 2];
	const struct route *route = find_route(request, part);
	const struct request_type *type = type_of(route);

	if (!type)
		return route && (route->needs & RIGHT_SITE) ? HTTP_SCANS : HTTP_LOOKUPS;
	return type->cost == COST_LOOKUP ? HTTP_LOOKUPS : type->cost == COST_SCAN ? HTTP_SCANS : HTTP_CHANGES;
}

const struct http_service api_service = { { [HTTP_LOOKUPS] = 4, [HTTP_SCANS] = 2, [HTTP_CHANGES] = 4 },
					  choose_pool,
					  answer };
