#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "base/user.h"
#include "base/words.h"
#include "blocklist/service/core/request.h"
#include "blocklist/service/queries/check.h"
#include "blocklist/service/requests.h"
#include "blocklist/verdict/counters.h"
#include "milter/sockets/protocols.h"
#include "milter/sockets/request.h"

#define CHECK_BATCH 256

/* Moves each `--NAME VALUE` from the front of a text request to the parameters. */
static int take_options(struct slice *rest, json_t *parameters, struct error *err)
{
	for (struct slice after = *rest, name, value;
	     slice_next_word(&after, " \t", &name) && is_one_of(name, "--as --for"); *rest = slice_trim(after)) {
		name = slice_skip(name, strlen("--"));
		if (!slice_next_word(&after, " \t", &value) || !text_is_printable(value) ||
		    json_object_getn(parameters, name.data, name.len))
			return error_code(err, EINVAL, "--%.*s needs one value, in UTF-8", SLICE_ARGS(name));
		if (json_object_setn_new(parameters, name.data, name.len, json_text(value)) < 0)
			return error_no_memory(err);
	}
	return 0;
}

static bool is_plain_check(const struct control_request *request)
{
	return request->verb == CONTROL_CHECK && request->rest.len && !slice_starts_with(request->rest, slice_of("--"));
}

/* Answers the first address together with the `check` requests that follow it, if none of them has options. */
static int check_addresses(struct service *service, struct slice first, struct exchange *exchange, struct error *err)
{
	struct slice addresses[CHECK_BATCH], rest = exchange->input;
	struct verdict verdicts[CHECK_BATCH];
	AUTO(request_close) struct request check = { service, caller_owner("") };
	AUTO(json_decrefp) json_t *options = json_object();
	AUTO(judge_destroy) struct judge *judge = NULL;
	struct control_request request;
	struct question question;
	size_t count = 0;

	if (take_options(&first, options, err) < 0)
		return -1;
	if (!first.len)
		return error_code(err, EINVAL, "the request needs an address: check [--as ROLE] [--for SCOPE] ADDRESS");
	if (request_open(&check, request_find(slice_of("check"), err), options, err) < 0 ||
	    question_of(&check, &question, err) < 0 || judge_create(&judge, err) < 0)
		return -1;
	addresses[count++] = first;
	while (!json_object_size(options) && count < CHECK_BATCH &&
	       request_take_control(&rest, false, &request) == REQUEST_WHOLE && is_plain_check(&request)) {
		addresses[count++] = request.rest;
		exchange->input = rest;
	}
	counters_judge_values(service->counters, judge, check.view, &question, addresses, count, verdicts);
	for (size_t i = 0; i < count; i++)
		verdict_append_json(exchange->output, addresses[i], &verdicts[i]);
	return 0;
}

static int read_change(struct control_request *text, json_t **request_r, struct error *err)
{
	struct slice list;

	if (take_options(&text->rest, *request_r = json_object(), err) < 0)
		return -1;
	if (!slice_next_word(&text->rest, " \t", &list) || !slice_trim(text->rest).len)
		return error_code(err, EINVAL, "the request needs a list and an entry: %.*s [--for SCOPE] LIST ENTRY",
				  SLICE_ARGS(text->word));

	struct slice entry = slice_trim(text->rest);

	/* JSON would mend bytes that are not UTF-8 into another entry. */
	if (!text_is_printable(entry))
		return error_code(err, EINVAL,
				  "that is not an entry: it has a control character, or bytes that are not UTF-8");
	return json_merge(*request_r,
			  json_pack("{so so so}", "op", json_text(text->word), "list", json_text(list), "entry",
				    json_text(entry)),
			  err);
}

/* Turns any request but `check` into the JSON that a command would have sent. */
static int read_request(struct control_request *text, json_t **request_r, struct error *err)
{
	json_error_t problem;

	/* What is left of an entry may be another entry. */
	if (text->verb == CONTROL_CHANGE && text->cut_short)
		return error_code(err, EINVAL, "the request was cut short; end it with a newline");
	if (text->verb == CONTROL_CHANGE)
		return read_change(text, request_r, err);
	if ((text->verb == CONTROL_RELOAD || text->verb == CONTROL_STATUS) && !text->rest.len)
		return (*request_r = json_pack("{s:o}", "op", json_text(text->word))) ? 0 : error_no_memory(err);
	if (text->verb != CONTROL_JSON)
		return error_code(
			err, EINVAL,
			"a request is one of: check ADDRESS, status, reload, add|remove|except|forget LIST ENTRY");
	*request_r = json_loadb(text->line.data, text->line.len, 0, &problem);
	return *request_r ? 0 : error_code(err, EINVAL, "the request is not JSON: %s", problem.text);
}

/* Root and the daemon's user could write the store themselves, so their word is taken for who is behind them. */
static struct user_name name_author(const json_t *request, int fd)
{
	struct ucred peer = { .uid = (uid_t)-1 };
	struct user_name author = { "" };

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	if (!json_get_text(request, "caller").len || (peer.uid != 0 && peer.uid != geteuid()))
		return user_name(peer.uid);
	slice_copy(json_get_text(request, "caller"), author.text, sizeof(author.text));
	return author;
}

static int operate(struct service *service, json_t *request, int fd, json_t **reply_r, struct error *err)
{
	struct slice meant = json_get_text(request, "directory");

	if (meant.len && !slice_equal(meant, slice_of(request_directory(db_dir(service->db)).text)))
		return error_code(err, ENXIO, "this daemon serves another state directory, %s", db_dir(service->db));
	return request_call_object(service, name_author(request, fd).text, request, reply_r, err);
}

static enum pool_id pool_for(const json_t *request)
{
	struct error ignored;
	const struct request_type *type = request ? request_find(json_get_text(request, "op"), &ignored) : NULL;

	return !type || type->cost == COST_LOOKUP ? POOL_LOOKUPS
	       : type->cost == COST_REWRITE       ? POOL_SLOW
						  : POOL_CHANGES;
}

void control_serve(struct service *service, struct exchange *exchange)
{
	struct slice rest = exchange->input;
	struct control_request text;
	enum request_state state = request_take_control(&rest, exchange->ended, &text);
	bool checks = state == REQUEST_WHOLE && text.verb == CONTROL_CHECK && text.rest.len;
	json_t *request = NULL, *reply = NULL;
	struct error err;
	int result = 0;

	if (state == REQUEST_PARTIAL)
		return;
	if ((exchange->close = state == REQUEST_BROKEN))
		result = error_code(&err, E2BIG, "the line is too long: a request may have at most 64 KiB");
	else if (!checks)
		result = read_request(&text, &request, &err);
	if (result == 0 && !exchange_runs_in(exchange, pool_for(request))) {
		json_decref(request);
		return;
	}
	exchange->input = rest;
	if (result == 0)
		result = checks ? check_addresses(service, text.rest, exchange, &err)
				: operate(service, request, exchange->fd, &reply, &err);
	if (result < 0) {
		json_decref(reply);
		reply = json_pack("{s:o, s:i}", "error", json_text(slice_of(err.text)), "code", err.code);
	}
	if (reply || !checks)
		json_append_line(exchange->output, reply);
	json_decref(request);
	json_decref(reply);
}
