#include "milter/sockets/protocols.h"

#include "blocklist/config/config.h"

/* libmilter serves the first. The second is named by a path, not an endpoint. */
const struct protocol protocols[SOCKETS] = {
	[SOCKET_MILTER] = { "milter", "listen", offsetof(struct config, listen) },
	[SOCKET_CONTROL] = { "control", "socket", 0, control_serve },
	[SOCKET_SOCKETMAP] = { "control", "socketmap", offsetof(struct config, socketmap), socketmap_serve },
	[SOCKET_METRICS] = { "control", "metrics", offsetof(struct config, metrics), metrics_serve },
};
