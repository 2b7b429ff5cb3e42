/*
 * Serves requests on a listening socket, keeping each client's replies in order. The event loop only moves bytes: a
 * client's requests are served in short turns on a pool's threads, so one that waits for the disk holds up no other.
 * However many clients there are and whatever they do, they hold a bounded amount of memory and a share of the
 * descriptors: past that, the one that holds the most, or has been silent longest, is closed.
 */
#pragma once

#include <event2/event.h>

#include "base/buf.h"
#include "base/pool.h"

/* Each has its own threads, so that a long job holds up none of another kind. */
enum pool_id { POOL_LOOKUPS, POOL_MAIL, POOL_CHANGES, POOL_SLOW, POOL_DNS, POOL_DNS_DISK, POOLS };

struct service;

struct exchange {
	struct slice input; /* what has not been served yet */
	bool ended; /* no more input will come */
	struct buf *output;
	int fd; /* only to ask who is at the other end */
	void *shared; /* for all the connections of the socket; it starts as zeros */
	enum pool_id pool;
	bool close; /* set by the protocol: the connection is closed once the output has gone */
};

/* Whether this is a thread of that pool. If not, the protocol takes nothing, and is called again on one that is. */
static inline bool exchange_runs_in(struct exchange *exchange, enum pool_id pool)
{
	bool there = exchange->pool == pool;

	exchange->pool = pool;
	return there;
}

struct protocol {
	const char *section, *key; /* of the setting that says where it listens */
	size_t endpoint; /* that setting's offset in struct config */
	/* Takes one or a few whole requests off the input and answers them. If there is none yet, it takes nothing. */
	void (*serve)(struct service *service, struct exchange *exchange);
	size_t shared_size;
};

struct server;

int server_start(struct event_base *base, int listener, const struct protocol *protocol, struct pool *const *pools,
		 struct service *service, struct server **server_r, struct error *err);
/* From now on, new connections stay in the backlog. */
void server_stop_accepting(struct server *server);
/* From now on no request is begun. */
void server_wind_down(struct server *server);
/* Its pools must have been stopped. */
void server_stop(struct server **server);

/* How many clients one socket may have, given the process's limit on descriptors. */
size_t server_client_limit(void);

/* event_free(), but harmless on NULL. */
void event_drop(struct event *event);
