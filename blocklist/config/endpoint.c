#include "blocklist/config/endpoint.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/slice.h"

#define SOCKET_PATH_MAX (sizeof(((struct sockaddr_un *)NULL)->sun_path) - 1)
#define FORMS "give unix:PATH, inet:PORT@HOST or inet:HOST:PORT"

static int parse_path(const char *path, struct endpoint *endpoint, struct error *err)
{
	if (!*path)
		return error_set(err, "the socket has no path; " FORMS);
	if (strlen(path) > SOCKET_PATH_MAX)
		return error_set(err, "a socket's path can have at most %zu bytes; choose a shorter one",
				 SOCKET_PATH_MAX);
	endpoint->kind = ENDPOINT_UNIX;
	slice_copy(slice_of(path), endpoint->name, sizeof(endpoint->name));
	return 0;
}

static bool parse_port(struct slice text, uint16_t *port_r)
{
	unsigned port = 0;

	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] < '0' || text.data[i] > '9' || port > UINT16_MAX)
			return false;
		port = port * 10 + (unsigned)(text.data[i] - '0');
	}
	*port_r = (uint16_t)port;
	return port && port <= UINT16_MAX;
}

static int parse_inet(const char *text, struct endpoint *endpoint, struct error *err)
{
	static const char host_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:%";
	const char *at = strchr(text, '@');
	const char *mark = at ? at : strrchr(text, ':');

	if (!mark)
		return error_set(err, "the socket needs both a host and a port, as in inet:8895@127.0.0.1");

	struct slice before = slice_make(text, (size_t)(mark - text)), after = slice_of(mark + 1);
	struct slice host = at ? after : before;

	if (host.len >= 2 && host.data[0] == '[' && host.data[host.len - 1] == ']')
		host = slice_make(host.data + 1, host.len - 2);
	if (!parse_port(at ? before : after, &endpoint->port))
		return error_set(err, "the port is not a number from 1 to 65535; " FORMS);
	if (!host.len || !slice_copy(host, endpoint->name, sizeof(endpoint->name)) ||
	    strspn(endpoint->name, host_characters) != host.len)
		return error_set(err, "the host is neither a name nor an IP address; " FORMS);
	endpoint->kind = ENDPOINT_INET;
	return 0;
}

int endpoint_parse(const char *text, struct endpoint *endpoint_r, struct error *err)
{
	static const struct {
		const char *prefix;
		int (*parse)(const char *rest, struct endpoint *endpoint, struct error *err);
	} forms[] = {
		{ "unix:", parse_path }, { "local:", parse_path }, { "inet:", parse_inet }, { "inet6:", parse_inet }
	};

	*endpoint_r = (struct endpoint){ ENDPOINT_OFF };
	if (!*text)
		return 0;
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		if (slice_starts_with_word(slice_of(text), forms[i].prefix))
			return forms[i].parse(text + strlen(forms[i].prefix), endpoint_r, err);
	return error_set(err, "that is not a socket; " FORMS);
}

struct endpoint_text endpoint_for_postfix(const struct endpoint *endpoint)
{
	struct endpoint_text out = { "" };

	if (endpoint->kind == ENDPOINT_UNIX)
		snprintf(out.text, sizeof(out.text), "unix:%s", endpoint->name);
	else if (endpoint->kind == ENDPOINT_INET)
		snprintf(out.text, sizeof(out.text), strchr(endpoint->name, ':') ? "inet:[%s]:%u" : "inet:%s:%u",
			 endpoint->name, endpoint->port);
	return out;
}

struct endpoint_text endpoint_for_sendmail(const struct endpoint *endpoint)
{
	struct endpoint_text out;

	if (endpoint->kind != ENDPOINT_INET)
		return endpoint_for_postfix(endpoint);
	snprintf(out.text, sizeof(out.text), "%s:%u@%s", strchr(endpoint->name, ':') ? "inet6" : "inet", endpoint->port,
		 endpoint->name);
	return out;
}

/* Returns the descriptor, or a negative errno value. */
static int connect_to(const struct sockaddr *address, socklen_t len)
{
	int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -errno;
	if (connect(fd, address, len) == 0)
		return fd;

	int code = errno;

	close(fd);
	return -code;
}

static int connect_unix(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (!slice_copy(slice_of(path), address.sun_path, sizeof(address.sun_path)))
		return -ENAMETOOLONG;
	return connect_to((const struct sockaddr *)&address, sizeof(address));
}

static int connect_inet(const struct addrinfo *addresses)
{
	int fd = -EADDRNOTAVAIL;

	for (const struct addrinfo *next = addresses; next && fd < 0; next = next->ai_next)
		fd = connect_to(next->ai_addr, next->ai_addrlen);
	/* Requests are small and wait for replies, so Nagle's algorithm could only stall them. */
	if (fd >= 0)
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return fd;
}

int endpoint_connect(const struct endpoint *endpoint, struct error *err)
{
	int fd;

	if (endpoint->kind == ENDPOINT_OFF)
		return error_code(err, ENOENT, "no socket is configured");
	if (endpoint->kind == ENDPOINT_UNIX) {
		fd = connect_unix(endpoint->name);
	} else {
		const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
		struct addrinfo *addresses;
		char port[8];

		snprintf(port, sizeof(port), "%u", endpoint->port);

		int result = getaddrinfo(endpoint->name, port, &hints, &addresses);

		if (result)
			return error_set(err, "cannot find the host %s: %s", endpoint->name, gai_strerror(result));
		fd = connect_inet(addresses);
		freeaddrinfo(addresses);
	}
	return fd >= 0 ? fd : error_sys(err, -fd, "cannot connect to %s", endpoint_for_postfix(endpoint).text);
}
