#include "tools/cli/client.h"

#include <sys/socket.h>
#include <unistd.h>

#include "blocklist/config/endpoint.h"

static int exchange(int fd, struct slice request, struct buf *reply, struct error *err)
{
	while (request.len) {
		ssize_t sent = TEMP_FAILURE_RETRY(send(fd, request.data, request.len, MSG_NOSIGNAL));

		/* If it has hung up, it may first have said why. */
		if (sent < 0)
			break;
		request = slice_skip(request, (size_t)sent);
	}
	while (!reply->len || reply->data[reply->len - 1] != '\n') {
		char *room = buf_reserve(reply, 4096);

		if (!room)
			return error_no_memory(err);

		ssize_t got = TEMP_FAILURE_RETRY(recv(fd, room, 4096, 0));

		if (got <= 0)
			return error_code(err, ECONNRESET,
					  "the daemon hung up before it replied, so the outcome is unknown; see its "
					  "log, and try again");
		reply->len += (size_t)got;
	}
	return 0;
}

static int read_reply(struct slice line, json_t **reply_r, struct error *err)
{
	json_t *reply = json_loadb(line.data, line.len, JSON_ALLOW_NUL, NULL);
	int result = 1;

	if (!json_is_object(reply))
		result = error_set(
			err, "what listens on the control socket is not bloomgate-milter; check [control] socket");
	else if (json_object_get(reply, "error"))
		result = error_code(err, (int)json_integer_value(json_object_get(reply, "code")), "%.*s",
				    SLICE_ARGS(json_get_text(reply, "error")));
	else
		*reply_r = json_incref(reply);
	json_decref(reply);
	return result;
}

int client_request(const char *socket_path, const json_t *request, json_t **reply_r, struct error *err)
{
	struct endpoint endpoint = { .kind = ENDPOINT_UNIX };
	struct buf line = { 0 }, reply = { 0 };

	/* No daemon can listen on a path that is too long for a socket. */
	if (!slice_copy(slice_of(socket_path), endpoint.name, sizeof(endpoint.name)))
		return 0;

	int fd = endpoint_connect(&endpoint, err);

	if (fd < 0 && err->code == EACCES)
		return error_hint(err, "run the command with sudo, or as a member of the socket's group");
	if (fd < 0)
		return err->code == ENOENT || err->code == ECONNREFUSED || err->code == ENAMETOOLONG ||
				       err->code == ENOTDIR
			       ? 0
			       : -1;
	json_append_line(&line, request);

	int result = buf_check(&line, err) < 0 || exchange(fd, buf_slice(&line), &reply, err) < 0
			     ? -1
			     : read_reply(buf_slice(&reply), reply_r, err);

	close(fd);
	buf_free(&line);
	buf_free(&reply);
	return result;
}
