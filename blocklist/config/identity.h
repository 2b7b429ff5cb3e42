/* Whom the daemon runs as, and who may reach its sockets. */
#pragma once

#include <sys/types.h>

#include "blocklist/config/config.h"

struct identity {
	bool changes; /* it was started as root, and is to become this user */
	uid_t uid;
	gid_t gid;
	gid_t socket_gid;
};

/* Root becomes the configured user or, like a command, the state directory's owner. */
int identity_choose(const struct config *config, const char *dir, struct identity *identity_r, struct error *err);
