#include "milter/sockets/inherited.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static bool is_udp(int fd)
{
	return sd_is_socket_inet(fd, AF_UNSPEC, SOCK_DGRAM, -1, 0) > 0;
}

int inherited_find(struct inherited *inherited_r, struct error *err)
{
	int count = sd_listen_fds(0);

	inherited_r->count = 0;
	if (count < 0)
		return error_sys(err, -count, "cannot take the sockets that LISTEN_FDS counts");
	if (count > INHERITED_MAX)
		return error_set(err, "LISTEN_FDS counts %d sockets; give at most %d", count, INHERITED_MAX);
	for (int fd = SD_LISTEN_FDS_START; fd < SD_LISTEN_FDS_START + count; fd++) {
		if (sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, 1) <= 0 && !is_udp(fd))
			return error_set(err,
					 "descriptor %d of LISTEN_FDS is neither a listening stream socket nor a UDP "
					 "socket; give the "
					 "socket unit ListenStream= and Accept=no",
					 fd);
		/* It fails on a unix socket, which has no delay. */
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
		inherited_r->fds[inherited_r->count++] = fd;
	}
	return 0;
}

/* By the file, since /run and /var/run are one folder. */
static bool listens_at_path(int fd, const char *path)
{
	struct sockaddr_un address = { 0 };
	struct stat bound, named;

	return getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) - 1 }) == 0 &&
	       address.sun_family == AF_UNIX && stat(address.sun_path, &bound) == 0 && stat(path, &named) == 0 &&
	       bound.st_dev == named.st_dev && bound.st_ino == named.st_ino;
}

static bool listens_at_port(int fd, const struct endpoint *endpoint, int type)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	struct addrinfo *found;
	bool same = false;
	char port[8];

	snprintf(port, sizeof(port), "%u", endpoint->port);
	if (getaddrinfo(endpoint->name, port, &hints, &found) != 0)
		return false;
	for (const struct addrinfo *address = found; address && !same; address = address->ai_next)
		same = sd_is_socket_sockaddr(fd, type, address->ai_addr, address->ai_addrlen, -1) > 0;
	freeaddrinfo(found);
	return same;
}

static int take(struct inherited *inherited, size_t place)
{
	int fd = inherited->fds[place];

	inherited->fds[place] = inherited->fds[--inherited->count];
	return fd;
}

bool inherited_take(struct inherited *inherited, const struct endpoint *endpoint, int type, struct listener *listener_r)
{
	for (size_t i = 0; i < inherited->count && endpoint->kind != ENDPOINT_OFF; i++) {
		if (endpoint->kind == ENDPOINT_UNIX ? listens_at_path(inherited->fds[i], endpoint->name)
						    : listens_at_port(inherited->fds[i], endpoint, type)) {
			*listener_r =
				(struct listener){ .open = true, .fd = take(inherited, i), .endpoint = *endpoint };
			return true;
		}
	}
	return false;
}

bool inherited_close_dns(struct inherited *inherited)
{
	for (size_t udp = 0; udp < inherited->count; udp++) {
		struct sockaddr_storage address;
		socklen_t len = sizeof(address);

		if (!is_udp(inherited->fds[udp]) ||
		    getsockname(inherited->fds[udp], (struct sockaddr *)&address, &len) < 0)
			continue;
		close(take(inherited, udp));
		for (size_t i = inherited->count; i > 0; i--)
			if (sd_is_socket_sockaddr(inherited->fds[i - 1], 0, (struct sockaddr *)&address, len, -1) > 0)
				close(take(inherited, i - 1));
		inherited_close_dns(inherited);
		return true;
	}
	return false;
}

bool inherited_yield_port(struct inherited *inherited, const struct endpoint *endpoint)
{
	size_t before = inherited->count;

	for (size_t i = before; i > 0 && endpoint->kind == ENDPOINT_INET; i--) {
		if (sd_is_socket_inet(inherited->fds[i - 1], AF_UNSPEC, SOCK_STREAM, 1, endpoint->port) > 0) {
			int fd = take(inherited, i - 1);

			/* To close it would not do, since systemd holds it too. */
			shutdown(fd, SHUT_RDWR);
			close(fd);
		}
	}
	return inherited->count < before;
}
