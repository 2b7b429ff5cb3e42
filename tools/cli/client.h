/* One request to the daemon, over the control socket. */
#pragma once

#include "base/json.h"

/* Returns 1 with the reply, 0 if nothing listens there, -1 on error, the daemon's own included. */
int client_request(const char *socket_path, const json_t *request, json_t **reply_r, struct error *err);
