/* The daemon's two HTTP sockets: the API with its page, and the metrics. */
#pragma once

#include "base/error.h"

struct daemon;
struct web;

/* Serves those of them that are open. */
int web_start(struct daemon *daemon, struct web **web_r, struct error *err);
void web_stop(struct web **web);
