/*
 * What libmilter accepts connections from. It takes one descriptor, so several listening sockets stand behind an epoll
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
/* Later connections stay in the backlog, where the next daemon finds them if systemd holds the socket. */
void acceptor_close(void);
/* When a connection was last let in, on the monotonic clock; 0 if none was. */
uint64_t acceptor_last_used(void);
