/* The two HTTP services, and what the threads that answer them share. */
#pragma once

#include "blocklist/service/service.h"
#include "milter/web/http.h"
#include "milter/web/throttle.h"

struct web {
	struct service *service;
	struct http_server *api, *metrics;
	struct throttle wrong_tokens;
	pthread_mutex_t metrics_lock;
};

/* Their context is the struct web. */
extern const struct http_service api_service, metrics_service;

void metrics_reply(struct web *web, struct http_reply *reply);
