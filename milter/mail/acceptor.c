#include "milter/mail/acceptor.h"

#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/env.h"

static struct {
	int sockets, nudges; /* -1 until there is a socket */
	atomic_bool closed;
	_Atomic uint64_t last_used;
} shared = { -1, -1 };

static int watch(int fd)
{
	return epoll_ctl(shared.sockets, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN, { .fd = fd } });
}

int acceptor_add(int listener, struct error *err)
{
	if ((shared.sockets < 0 && ((shared.sockets = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
				    watch(shared.nudges = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE)) < 0)) ||
	    watch(listener) < 0)
		return error_sys(err, errno, "cannot watch the milter's sockets");
	return shared.sockets;
}

int acceptor_listen(int acceptor, int backlog)
{
	return acceptor == shared.sockets ? 0 : (int)syscall(SYS_listen, acceptor, backlog);
}

void acceptor_nudge(void)
{
	eventfd_write(shared.nudges, 1);
}

static int accept_nudge(struct sockaddr *address, socklen_t *len)
{
	eventfd_t ignored;
	int ends[2];

	if (eventfd_read(shared.nudges, &ignored) < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	close(ends[1]);
	getsockname(ends[0], address, len);
	return ends[0];
}

int acceptor_accept(int acceptor, struct sockaddr *address, socklen_t *len)
{
	struct epoll_event ready = { .data.fd = acceptor };

	if (acceptor == shared.sockets && epoll_wait(acceptor, &ready, 1, -1) < 1)
		return -1;
	if (ready.data.fd == shared.nudges)
		return accept_nudge(address, len);
	/* In this order, so that whoever closes the acceptor and then reads the time misses no connection. */
	if (!shared.closed)
		shared.last_used = env_monotonic(env_system());
	while (shared.closed)
		pause();
	return accept4(ready.data.fd, address, len, SOCK_CLOEXEC);
}

void acceptor_close(void)
{
	shared.closed = true;
}

uint64_t acceptor_last_used(void)
{
	return shared.last_used;
}
