#include <sys/socket.h>
#include <unistd.h>

#include "base/user.h"
#include "blocklist/operations/operation.h"
#include "milter/sockets/figures.h"
#include "milter/sockets/request.h"

#define CHECK_BATCH 256

/* Answers the first address together with the `check` requests that follow it. */
static int check_addresses(struct daemon *daemon, struct slice first, struct exchange *exchange, struct error *err)
{
	struct slice addresses[CHECK_BATCH], rest = exchange->input;
	struct verdict verdicts[CHECK_BATCH];
	AUTO(view_release) struct view *view = db_view(daemon->db);
	struct control_request request;
	AUTO(judge_destroy) struct judge *judge = NULL;
	size_t count = 0;

	addresses[count++] = first;
	while (count < CHECK_BATCH && request_take_control(&rest, false, &request) == REQUEST_WHOLE &&
	       request.verb == CONTROL_CHECK && request.rest.len) {
		addresses[count++] = request.rest;
		exchange->input = rest;
	}
	int result = daemon_judge(daemon, &judge, view, ROLE_ENVELOPE, addresses, count, verdicts, err);

	exchange->close = result < 0;
	for (size_t i = 0; result == 0 && i < count; i++)
		verdict_append_json(exchange->output, addresses[i], &verdicts[i]);
	return result;
}

static int read_change(struct control_request *text, json_t **request_r, struct error *err)
{
	struct slice list;
	struct entry entry;

	if (!slice_next_word(&text->rest, " \t", &list) || !slice_trim(text->rest).len)
		return error_code(err, EINVAL, "the request needs a list and an entry: %.*s LIST ENTRY",
				  SLICE_ARGS(text->word));
	/* Parsed here, since JSON would mend bytes that are not UTF-8 into another entry. */
	if (listing_parse_entry(slice_trim(text->rest), &entry, err) < 0)
		return -1;
	*request_r = json_pack("{s:o, s:o, s:[o]}", "op", json_text(text->word), "list", json_text(list), "entries",
			       json_text(entry_slice(&entry)));
	return *request_r ? 0 : error_no_memory(err);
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
	struct user_name author;

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	if (!json_get_text(request, "author").len || (peer.uid != 0 && peer.uid != geteuid()))
		return user_name(peer.uid);
	slice_copy(json_get_text(request, "author"), author.text, sizeof(author.text));
	return author;
}

static int operate(struct daemon *daemon, json_t *request, int fd, json_t **reply_r, struct error *err)
{
	struct slice meant = json_get_text(request, "directory");

	if (meant.len && !slice_equal(meant, slice_of(operation_directory(daemon->dir).text)))
		return error_code(err, ENXIO, "this daemon serves another state directory, %s", daemon->dir);
	if (json_says(request, "op", "status"))
		return (*reply_r = status_report(daemon)) ? 0 : error_no_memory(err);
	if (json_says(request, "op", "reload")) {
		*reply_r = json_pack("{s:b, s:[]}", "reloaded", true, "warnings");
		return daemon_reload(daemon, json_object_get(*reply_r, "warnings"), err);
	}
	struct user_name author = name_author(request, fd);

	return operation_run(&(struct operation_context){ daemon->db, daemon->audit, author.text }, request, reply_r,
			     err);
}

static enum pool_id pool_for(const json_t *request)
{
	if (!request || json_says(request, "op", "status"))
		return POOL_LOOKUPS;
	return operation_is_slow(request) ? POOL_SLOW : POOL_CHANGES;
}

void control_serve(struct daemon *daemon, struct exchange *exchange)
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
		result = checks ? check_addresses(daemon, text.rest, exchange, &err)
				: operate(daemon, request, exchange->fd, &reply, &err);
	if (result < 0) {
		json_decref(reply);
		reply = json_pack("{s:o, s:i}", "error", json_text(slice_of(err.text)), "code", err.code);
	}
	if (reply || !checks)
		json_append_line(exchange->output, reply);
	json_decref(request);
	json_decref(reply);
}
