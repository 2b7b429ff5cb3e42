#include "milter/mail/acceptor.h"

#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/env.h"

static struct {
	int first, several; /* -1 until there is one socket, and a second */
	atomic_bool closed;
	_Atomic uint64_t last_used;
} shared = { -1, -1 };

static int watch(int listener)
{
	return epoll_ctl(shared.several, EPOLL_CTL_ADD, listener, &(struct epoll_event){ EPOLLIN, { .fd = listener } });
}

int acceptor_add(int listener, struct error *err)
{
	if (shared.first < 0)
		return shared.first = listener;
	if ((shared.several < 0 && ((shared.several = epoll_create1(EPOLL_CLOEXEC)) < 0 || watch(shared.first) < 0)) ||
	    watch(listener) < 0)
		return error_sys(err, errno, "cannot watch the milter's sockets");
	return shared.several;
}

int acceptor_listen(int acceptor, int backlog)
{
	return acceptor == shared.several ? 0 : (int)syscall(SYS_listen, acceptor, backlog);
}

int acceptor_accept(int acceptor, struct sockaddr *address, socklen_t *len)
{
	struct epoll_event ready = { .data.fd = acceptor };

	if (acceptor == shared.several && epoll_wait(acceptor, &ready, 1, -1) < 1)
		return -1;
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
