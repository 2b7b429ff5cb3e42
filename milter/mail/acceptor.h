/*
 * What libmilter accepts connections from. It takes one descriptor, so the listening sockets stand behind an epoll
 * descriptor. Its accept() has no context, so this is static state.
 */
#pragma once

#include <stdint.h>
#include <sys/socket.h>

#include "base/error.h"

/* Adds a listening socket. Returns the descriptor to give libmilter, or -1. Call it before libmilter starts. */
int acceptor_add(int listener, struct error *err);
/* As listen(), which libmilter calls on that descriptor. */
int acceptor_listen(int acceptor, int backlog);
/* As accept(), on that descriptor. Once the acceptor is closed, it never returns. */
int acceptor_accept(int acceptor, struct sockaddr *address, socklen_t *len);
/*
 * For a callback that is about to wait. libmilter may have queued other connections for its thread, and starts another
 * only for a new event. This makes one: a connection that ends at once, whose thread then takes up the queue.
 */
void acceptor_nudge(void);
/* Later connections stay in the backlog, where the next daemon finds them if systemd holds the socket. */
void acceptor_close(void);
/* When a connection was last let in, on the monotonic clock; 0 if none was. */
uint64_t acceptor_last_used(void);
