/* The daemon's sockets. A new one is a row in protocols.c, a setting, and a file that serves it. */
#pragma once

#include "base/json.h"
#include "milter/sockets/server.h"

enum socket_id {
	SOCKET_MILTER,
	SOCKET_CONTROL,
	SOCKET_SOCKETMAP,
	SOCKET_POLICY,
	SOCKET_DNS,
	SOCKET_METRICS,
	SOCKET_HTTP,
	SOCKETS
};

extern const struct protocol protocols[SOCKETS];

void control_serve(struct service *service, struct exchange *exchange);
void socketmap_serve(struct service *service, struct exchange *exchange);
void dns_serve(struct service *service, struct exchange *exchange);
/* It shares the hashes of so many messages that were given a header. */
#define POLICY_MESSAGES 4096
void policy_serve(struct service *service, struct exchange *exchange);
