/* The daemon's two HTTP sockets: the API with its page, and the metrics. */
#pragma once

#include "base/error.h"

#include "milter/sockets/listener.h"
#include "milter/sockets/protocols.h"

struct web;

/* Serves those of them that are open. */
int web_start(struct service *service, const struct listener listeners[SOCKETS], struct web **web_r, struct error *err);
void web_stop(struct web **web);
