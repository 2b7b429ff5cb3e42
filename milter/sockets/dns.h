/*
 * Serves the zones over UDP and TCP. Each query is first tried in a hurry, with what is in memory. One that would wait
 * for the disk is tried again by POOL_DNS_DISK, so it holds up no other query, and no thread that mail needs.
 */
#pragma once

#include <netinet/in.h>

#include "blocklist/service/zone.h"
#include "milter/sockets/dns_message.h"
#include "milter/sockets/server.h"

struct dns_counts {
	_Atomic uint64_t replies[ns_r_badvers + 1]; /* by code */
	_Atomic uint64_t listed, waited, waiting;
};

union dns_peer {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

enum dns_patience { DNS_HURRY, DNS_WAIT, DNS_GIVE_UP };

/* What one thread answers with. */
struct dns_responder {
	struct service *service;
	struct view *view;
	struct judge *judge;
	bool over_tcp;
};

/* Replaces `reply`, which is empty if there is to be none. False, only with DNS_HURRY, if the query has to wait. */
bool dns_answer(struct dns_responder *responder, enum dns_patience patience, struct slice packet,
		const union dns_peer *peer, struct buf *reply);
void dns_responder_free(struct dns_responder *responder);

/* The thread that takes queries off a UDP socket. Those that it gave to the pool need only the service and socket. */
struct dns_udp;

int dns_udp_start(int fd, struct pool *pool, struct service *service, struct dns_udp **udp_r, struct error *err);
void dns_udp_stop(struct dns_udp **udp);
