#include <unistd.h>

#include "base/user.h"
#include "blocklist/operations/operation.h"
#include "milter/sockets/protocols.h"
#include "milter/sockets/request.h"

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

/* Turns any request into the JSON that a command would have sent. */
static int read_request(struct slice line, json_t **request_r, struct error *err)
{
	struct control_request text;
	json_error_t problem;

	request_parse_control(line, &text);
	if (text.verb == CONTROL_CHANGE)
		return read_change(&text, request_r, err);
	if (text.verb == CONTROL_RELOAD)
		return (*request_r = json_pack("{s:s}", "op", "reload")) ? 0 : error_no_memory(err);
	*request_r = json_loadb(line.data, line.len, 0, &problem);
	return *request_r ? 0 : error_code(err, EINVAL, "the request is not JSON: %s", problem.text);
}

/* Root and the daemon's user could write the store themselves, so their word is taken for who is behind them. */
static void name_author(const json_t *request, uid_t peer, char author_r[LISTING_NAME_MAX + 1])
{
	struct slice claimed = json_get_text(request, "author");

	if (claimed.len && (peer == 0 || peer == geteuid()))
		slice_copy(claimed, author_r, LISTING_NAME_MAX + 1);
	else
		slice_copy(slice_of(user_name(peer).text), author_r, LISTING_NAME_MAX + 1);
}

static int reload(struct daemon *daemon, json_t **reply_r, struct error *err)
{
	if (!(*reply_r = json_pack("{s:b, s:[]}", "reloaded", true, "warnings")))
		return error_no_memory(err);
	return daemon_reload(daemon, json_object_get(*reply_r, "warnings"), err);
}

bool control_is_ours(const struct daemon *daemon, const json_t *request)
{
	struct slice meant = json_get_text(request, "directory");

	return !meant.len || slice_equal(meant, slice_of(operation_directory(daemon->dir).text));
}

static int operate(struct daemon *daemon, json_t *request, uid_t peer, json_t **reply_r, struct error *err)
{
	char author[LISTING_NAME_MAX + 1];
	struct operation_context context = { .gate = daemon->gate, .audit = daemon->audit, .author = author };

	if (!control_is_ours(daemon, request))
		return error_code(err, ENXIO, "this daemon serves another state directory, %s", daemon->dir);
	if (slice_equal(json_get_text(request, "op"), slice_of("reload")))
		return reload(daemon, reply_r, err);
	name_author(request, peer, author);
	return operation_run(&context, request, reply_r, err);
}

void control_operate(void *daemon, struct slice line, uid_t peer, struct buf *output)
{
	json_t *request = NULL, *reply = NULL;
	struct error err;

	if (read_request(line, &request, &err) < 0 || operate(daemon, request, peer, &reply, &err) < 0)
		control_append_error(output, &err);
	else
		json_append_line(output, reply);
	json_decref(request);
	json_decref(reply);
}
