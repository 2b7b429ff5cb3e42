#include "milter/sockets/protocols.h"

#include "blocklist/config/config.h"

/* libmilter serves the first, and milter/web the last two. The second is named by a path, not an endpoint. */
const struct protocol protocols[SOCKETS] = {
	[SOCKET_MILTER] = { "milter", "listen", offsetof(struct config, listen) },
	[SOCKET_CONTROL] = { "control", "socket", 0, control_serve },
	[SOCKET_SOCKETMAP] = { "control", "socketmap", offsetof(struct config, socketmap), socketmap_serve },
	[SOCKET_POLICY] = { "control", "policy", offsetof(struct config, policy), policy_serve,
			    POLICY_MESSAGES * sizeof(uint64_t) },
	[SOCKET_DNS] = { "dns", "listen", offsetof(struct config, dns_listen), dns_serve },
	[SOCKET_METRICS] = { "control", "metrics", offsetof(struct config, metrics) },
	[SOCKET_HTTP] = { "control", "http", offsetof(struct config, http) },
};
