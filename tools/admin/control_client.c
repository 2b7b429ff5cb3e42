#include "tools/admin/control_client.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/units.h"
#include "blocklist/config/endpoint.h"

/* The daemon may know the socket by a relative path, while this one is too long for a socket's address. */
static int connect_by_descriptor(const char *socket_path, struct error *err)
{
	struct endpoint endpoint = { .kind = ENDPOINT_UNIX };
	int file = open(socket_path, O_PATH | O_CLOEXEC);

	if (file < 0)
		return error_sys(err, errno, "cannot open %s", socket_path);
	snprintf(endpoint.name, sizeof(endpoint.name), "/proc/self/fd/%d", file);

	int fd = endpoint_connect(&endpoint, err);

	close(file);
	return fd < 0 ? error_wrap(err, "%s", socket_path) : fd;
}

int control_connect(const char *socket_path, int *fd_r, struct error *err)
{
	struct endpoint endpoint = { .kind = ENDPOINT_UNIX };

	slice_copy(slice_of(socket_path), endpoint.name, sizeof(endpoint.name));
	*fd_r = endpoint_connect(&endpoint, err);
	if (*fd_r < 0 && err->code == ENAMETOOLONG)
		*fd_r = connect_by_descriptor(socket_path, err);
	if (*fd_r >= 0)
		return 1;
	if (err->code == EACCES)
		return error_hint(err, "run the command with sudo, or as a member of the socket's group");
	return err->code == ENOENT || err->code == ECONNREFUSED || err->code == ENOTDIR ? 0 : -1;
}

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
		char *space = buf_reserve(reply, 4096);

		if (!space)
			return error_no_memory(err);

		ssize_t got = TEMP_FAILURE_RETRY(recv(fd, space, 4096, 0));

		if (got < 0 && errno == EAGAIN)
			return error_code(err, ETIMEDOUT, "the daemon does not reply; see its log, or restart it");
		if (got <= 0)
			return error_code(err, ECONNRESET, "the daemon hung up before it replied; see its log");
		reply->len += (size_t)got;
	}
	return 0;
}

static int read_reply(struct slice line, json_t **reply_r, struct error *err)
{
	AUTO(json_decrefp) json_t *reply = json_loadb(line.data, line.len, JSON_ALLOW_NUL, NULL);
	int code = (int)json_integer_value(json_object_get(reply, "code")), result = 0;

	if (!json_is_object(reply))
		result = error_set(err, "the control socket is not bloomgate-milter's; check [control] socket");
	else if (json_object_get(reply, "error"))
		result = error_code(err, code, "%.*s", SLICE_ARGS(json_get_text(reply, "error")));
	else
		*reply_r = json_incref(reply);
	return result;
}

int control_request(int fd, const json_t *request, uint64_t patience, json_t **reply_r, struct error *err)
{
	const struct timeval limit = { (time_t)(patience / SECOND), (suseconds_t)(patience % SECOND) };
	AUTO(buf_free) struct buf line = { 0 }, reply = { 0 };

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	json_append_line(&line, request);
	if (buf_check(&line, err) < 0 || exchange(fd, buf_slice(&line), &reply, err) < 0)
		return -1;
	return read_reply(buf_slice(&reply), reply_r, err);
}
