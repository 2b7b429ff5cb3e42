/* Requests to the daemon, over the control socket. */
#pragma once

#include <stdint.h>

#include "base/json.h"

/* Returns 1 with a descriptor for the caller to close, 0 if nothing listens there, -1 on error. */
int control_connect(const char *socket_path, int *fd_r, struct error *err);
/*
 * Waits up to `patience` for the reply, or for ever if that is 0. The daemon's own errors are errors; ECONNRESET means
 * that it hung up without a reply.
 */
int control_request(int fd, const json_t *request, uint64_t patience, json_t **reply_r, struct error *err);
