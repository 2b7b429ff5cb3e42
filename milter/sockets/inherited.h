/* The listening sockets that systemd passes in LISTEN_FDS. */
#pragma once

#include "milter/sockets/listener.h"

#define INHERITED_MAX 16

struct inherited {
	int fds[INHERITED_MAX]; /* those that nobody has taken yet */
	size_t count;
};

int inherited_find(struct inherited *inherited_r, struct error *err);
/* Takes the one that listens at the endpoint, if there is one. Its file is systemd's, and is never removed. */
bool inherited_take(struct inherited *inherited, const struct endpoint *endpoint, int type,
		    struct listener *listener_r);
/* Closes each UDP socket that is left, and the TCP socket at its address. Returns whether there was one. */
bool inherited_close_dns(struct inherited *inherited);
/* Makes those on the endpoint's port stop listening, so that it can be bound. Returns whether there was one. */
bool inherited_yield_port(struct inherited *inherited, const struct endpoint *endpoint);
