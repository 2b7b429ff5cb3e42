#include "milter/sockets/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/slice.h"

#define BACKLOG 4096

static int remove_stale(const struct sockaddr_un *address, struct error *err)
{
	struct stat status;

	if (lstat(address->sun_path, &status) < 0)
		return 0;
	if (!S_ISSOCK(status.st_mode))
		return error_code(err, EEXIST, "a file that is no socket is in the way");

	/* Without blocking: a live server whose backlog is full would never answer. */
	int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (probe < 0)
		return error_sys(err, errno, "cannot make a socket");
	int code = connect(probe, (const struct sockaddr *)address, sizeof(*address)) < 0 ? errno : 0;
	close(probe);
	if (!code || code == EAGAIN)
		return error_code(err, EADDRINUSE, "the socket is already in use");
	if (code != ECONNREFUSED)
		return error_sys(err, code, "cannot tell whether the socket is in use");
	if (unlink(address->sun_path) < 0 && errno != ENOENT)
		return error_sys(err, errno, "cannot remove the stale socket");
	return 0;
}

static int bind_unix(struct listener *listener, const struct listener_access *access, struct error *err)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct stat status;

	if (!slice_copy(slice_of(listener->endpoint.name), address.sun_path, sizeof(address.sun_path)))
		return error_code(err, ENAMETOOLONG, "a socket's path may have at most %zu bytes",
				  sizeof(address.sun_path) - 1);
	if (remove_stale(&address, err) < 0)
		return -1;
	if ((listener->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0)
		return error_sys(err, errno, "cannot make a socket");

	/* Not chmod() afterwards: root would follow a link that the folder's owner had put there meanwhile. */
	mode_t before = umask(~access->mode & 0777);
	int code = bind(listener->fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ? errno : 0;
	umask(before);
	if (code)
		return error_sys(err, code, "cannot create the socket");
	if (listen(listener->fd, BACKLOG) < 0 || lstat(address.sun_path, &status) < 0)
		return error_sys(err, errno, "cannot listen");
	listener->device = status.st_dev;
	listener->inode = status.st_ino;
	if ((access->uid != (uid_t)-1 || access->gid != (gid_t)-1) &&
	    lchown(address.sun_path, access->uid, access->gid) < 0)
		return error_sys(err, errno, "cannot give it to `socket-group`, of which the user must be a member");
	return 0;
}

static int bind_address(struct listener *listener, const struct addrinfo *address, struct error *err)
{
	const int on = 1;
	bool is_tcp = address->ai_socktype == SOCK_STREAM;

	if ((listener->fd = socket(address->ai_family, address->ai_socktype | SOCK_CLOEXEC, 0)) < 0)
		return error_sys(err, errno, "cannot make a socket");
	/* Connections inherit TCP_NODELAY, without which two replies in a row cost a delayed ACK of 40 ms. */
	if ((is_tcp && (setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
			setsockopt(listener->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) < 0)) ||
	    bind(listener->fd, address->ai_addr, address->ai_addrlen) < 0 ||
	    (is_tcp && listen(listener->fd, BACKLOG) < 0))
		return error_sys(err, errno, "cannot take the port");
	return 0;
}

static int bind_inet(struct listener *listener, int type, struct error *err)
{
	const struct addrinfo hints = { .ai_socktype = type, .ai_flags = AI_NUMERICSERV };
	struct addrinfo *found;
	char port[8];

	snprintf(port, sizeof(port), "%u", listener->endpoint.port);
	int code = getaddrinfo(listener->endpoint.name, port, &hints, &found);
	if (code)
		return error_set(err, "cannot resolve the host: %s", gai_strerror(code));

	/* Of a name's addresses an IPv4 one is taken, since `inet:` means that to Sendmail. */
	const struct addrinfo *chosen = found;
	while (chosen->ai_family != AF_INET && chosen->ai_next)
		chosen = chosen->ai_next;
	int result = bind_address(listener, chosen->ai_family == AF_INET ? chosen : found, err);
	freeaddrinfo(found);
	return result;
}

int listener_open(const struct endpoint *endpoint, int type, const struct listener_access *access,
		  struct listener *listener_r, struct error *err)
{
	*listener_r = (struct listener){ .open = endpoint->kind != ENDPOINT_OFF, .fd = -1, .endpoint = *endpoint };
	if (!listener_r->open)
		return 0;
	if ((endpoint->kind == ENDPOINT_UNIX ? bind_unix(listener_r, access, err) : bind_inet(listener_r, type, err)) <
	    0) {
		listener_close(listener_r);
		return error_wrap(err, "%s", endpoint_for_postfix(endpoint).text);
	}
	return 0;
}

void listener_withdraw(struct listener *listener)
{
	struct stat status;

	if (!listener->open)
		return;
	if (listener->inode && lstat(listener->endpoint.name, &status) == 0 && status.st_dev == listener->device &&
	    status.st_ino == listener->inode)
		unlink(listener->endpoint.name);
	listener->inode = 0;
}

void listener_close(struct listener *listener)
{
	listener_withdraw(listener);
	if (listener->open && listener->fd >= 0)
		close(listener->fd);
	listener->open = false;
}
