/* The threads that take other hosts' questions to the receiver, and send back its answers. */
#pragma once

#include <stdatomic.h>

#include "blocklist/config/fleet_url.h"
#include "blocklist/fleet/receiver.h"

struct responder;

/* It listens once this returns. `skipped` counts malformed questions. On failure too, it must be stopped. */
int responder_start(const struct fleet_url *url, uint64_t host, const struct fleet_receiver *receiver, int cancel_fd,
		    _Atomic uint64_t *skipped, struct responder **responder_r, struct error *err);
void responder_stop(struct responder **responder);
/* Whether it has lost the server, and has to be started again. */
bool responder_has_failed(const struct responder *responder);
