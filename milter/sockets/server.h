/*
 * Serves requests on a listening socket, from the event loop, keeping each client's replies in order. However many
 * clients there are and whatever they do, they hold a bounded amount of memory and a share of the descriptors: to make
 * room, the one that holds the most, or has been silent longest, is closed.
 */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "milter/process/workers.h"

/* Work for another thread. It appends the reply to `request`, which came from that user (-1 if unknown). */
typedef void server_task(void *context, struct slice request, uid_t peer, struct buf *output);

struct exchange {
	struct slice input; /* what has not been served yet */
	bool ended; /* no more input will come */
	struct buf *output;

	/* Set by the protocol: the connection is closed once the output has gone. */
	bool close;
	/* Set by the protocol: nothing more is served until `task` has run on a request that was taken off `input`. */
	struct workers *workers;
	server_task *task;
	struct slice request;
};

/* Takes one or a few whole requests off the input and answers them. If there is none yet, it takes nothing. */
typedef void server_protocol(void *context, struct exchange *exchange);

struct server;

int server_start(struct event_base *base, int listener, server_protocol *protocol, void *context,
		 struct server **server_r, struct error *err);
/* From now on tasks that finish get their replies sent, and nothing else is served. */
void server_wind_down(struct server *server);
/* Its workers must have been stopped. */
void server_stop(struct server **server);
