#include "milter/sockets/protocols.h"
#include "milter/sockets/request.h"

#define CHECK_BATCH 256

void control_append_error(struct buf *output, const struct error *err)
{
	json_t *reply = json_pack("{s:o, s:i}", "error", json_text(slice_of(err->text)), "code", err->code);

	json_append_line(output, reply);
	json_decref(reply);
}

static void refuse(struct exchange *exchange, int code, const char *why)
{
	struct error err;

	error_fill(&err, code, "%s", why);
	control_append_error(exchange->output, &err);
}

/* Answers the first address together with the `check` requests that follow it. */
static void check_addresses(struct daemon *daemon, struct slice first, struct exchange *exchange)
{
	struct slice addresses[CHECK_BATCH], rest = exchange->input;
	struct verdict verdicts[CHECK_BATCH];
	struct control_request request;
	size_t count = 0;

	addresses[count++] = first;
	while (count < CHECK_BATCH && request_take_control(&rest, false, &request) == REQUEST_WHOLE &&
	       request.verb == CONTROL_CHECK && request.rest.len) {
		addresses[count++] = request.rest;
		exchange->input = rest;
	}

	struct view *view = gate_view(daemon->gate);
	tally_judge(daemon->tally, daemon->judge, view, ROLE_ENVELOPE, addresses, count, verdicts);
	for (size_t i = 0; i < count; i++)
		verdict_append_json(exchange->output, addresses[i], &verdicts[i]);
	view_release(&view);
}

static void append_status(struct daemon *daemon, struct buf *output)
{
	json_t *status = status_report(daemon);

	json_append_line(output, status);
	json_decref(status);
}

static void hand_over(struct daemon *daemon, enum lane lane, struct slice line, struct exchange *exchange)
{
	exchange->workers = daemon->lanes[lane];
	exchange->task = control_operate;
	exchange->request = line;
}

/* Only the operation's name is read here. What is wrong with the rest, or with all of it, is for the worker to say. */
static void route_json(struct daemon *daemon, struct slice line, struct exchange *exchange)
{
	json_t *request = line.len <= REQUEST_LINE_MAX ? json_loadb(line.data, line.len, 0, NULL) : NULL;
	struct slice name = json_get_text(request, "op");
	bool rewrites_files = slice_equal(name, slice_of("erase")) || slice_equal(name, slice_of("store-compact"));

	if (slice_equal(name, slice_of("status")) && control_is_ours(daemon, request))
		append_status(daemon, exchange->output);
	else
		hand_over(daemon, rewrites_files ? LANE_SLOW : LANE_QUICK, line, exchange);
	json_decref(request);
}

static void answer(struct daemon *daemon, const struct control_request *request, struct exchange *exchange)
{
	bool bare = !request->rest.len;

	if (request->verb == CONTROL_CHECK && !bare)
		check_addresses(daemon, request->rest, exchange);
	else if (request->verb == CONTROL_STATUS && bare)
		append_status(daemon, exchange->output);
	else if (request->verb == CONTROL_JSON)
		route_json(daemon, request->line, exchange);
	else if (request->verb == CONTROL_CHANGE && request->cut_short)
		/* What is left of an entry may be another entry. */
		refuse(exchange, EINVAL, "the request was cut short; end it with a newline");
	else if (request->verb == CONTROL_CHANGE || (request->verb == CONTROL_RELOAD && bare))
		hand_over(daemon, LANE_QUICK, request->line, exchange);
	else
		refuse(exchange, EINVAL,
		       "a request is one of: check ADDRESS, status, reload, add|remove|except|forget LIST ENTRY");
}

void control_serve(void *daemon, struct exchange *exchange)
{
	struct control_request request;
	enum request_state state = request_take_control(&exchange->input, exchange->ended, &request);

	if (state == REQUEST_WHOLE) {
		answer(daemon, &request, exchange);
	} else if (state == REQUEST_BROKEN) {
		refuse(exchange, E2BIG, "the line is too long: a request may have at most 64 KiB");
		exchange->close = true;
	}
}
