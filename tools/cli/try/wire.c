#include "tools/cli/try/wire.h"

#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/coding.h"

#define LENGTH_SIZE 4
#define REPLY_MAX 65536
#define PATIENCE_SECONDS 30 /* as Postfix's */

void wire_init(struct wire *wire, int fd)
{
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };

	*wire = (struct wire){ .fd = fd };
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
}

void wire_free(struct wire *wire)
{
	close(wire->fd);
	buf_free(&wire->out);
	buf_free(&wire->in);
}

static void end_packet(struct wire *wire)
{
	if (wire->out.len && !wire->out.failed)
		save_be32(wire->out.data + wire->packet_at, (uint32_t)(wire->out.len - wire->packet_at - LENGTH_SIZE));
}

void wire_begin(struct wire *wire, char command)
{
	end_packet(wire);
	wire->packet_at = wire->out.len;
	encode_be32(&wire->out, 0);
	buf_append_char(&wire->out, command);
}

void wire_string(struct wire *wire, struct slice text)
{
	buf_append_slice(&wire->out, text);
	buf_append_char(&wire->out, '\0');
}

int wire_flush(struct wire *wire, struct error *err)
{
	end_packet(wire);
	if (buf_check(&wire->out, err) < 0)
		return -1;
	for (struct slice rest = buf_slice(&wire->out); rest.len;) {
		ssize_t sent = TEMP_FAILURE_RETRY(send(wire->fd, rest.data, rest.len, MSG_NOSIGNAL));

		if (sent < 0)
			return error_sys(err, errno, "cannot write to the milter");
		rest = slice_skip(rest, (size_t)sent);
	}
	buf_clear(&wire->out);
	return 0;
}

static int fill(struct wire *wire, size_t needed, struct error *err)
{
	while (wire->in.len - wire->taken < needed) {
		char *space = buf_reserve(&wire->in, 1024);

		if (!space)
			return error_no_memory(err);

		ssize_t got = TEMP_FAILURE_RETRY(recv(wire->fd, space, 1024, 0));
		if (got < 0 && errno == EAGAIN)
			return error_code(err, ETIMEDOUT, "the milter did not reply within %d s", PATIENCE_SECONDS);
		if (got <= 0)
			return error_code(err, ECONNRESET, "the milter hung up; see its log");
		wire->in.len += (size_t)got;
	}
	return 0;
}

int wire_receive(struct wire *wire, char *command_r, struct slice *content_r, struct error *err)
{
	if (wire->taken == wire->in.len)
		wire->taken = wire->in.len = 0;
	if (wire_flush(wire, err) < 0 || fill(wire, LENGTH_SIZE, err) < 0)
		return -1;

	size_t len = load_be32(wire->in.data + wire->taken);
	if (!len || len > REPLY_MAX)
		return error_code(err, EPROTO, "what listens there is no milter; check `listen` in [milter]");
	if (fill(wire, LENGTH_SIZE + len, err) < 0)
		return -1;
	*command_r = wire->in.data[wire->taken + LENGTH_SIZE];
	*content_r = slice_make(wire->in.data + wire->taken + LENGTH_SIZE + 1, len - 1);
	wire->taken += LENGTH_SIZE + len;
	return 0;
}
