#include "milter/web/web.h"

#include <stdlib.h>

#include "milter/web/services.h"

static int serve(struct web *web, const struct listener *listener, const struct http_service *service,
		 struct http_server **server_r, struct error *err)
{
	return listener->open ? http_start(listener->fd, service, web, server_r, err) : 0;
}

int web_start(struct service *service, const struct listener listeners[SOCKETS], struct web **web_r, struct error *err)
{
	struct web *web = calloc(1, sizeof(*web));

	if (!web)
		return error_no_memory(err);
	web->service = service;
	pthread_mutex_init(&web->metrics_lock, NULL);
	pthread_mutex_init(&web->wrong_tokens.lock, NULL);
	if (serve(web, &listeners[SOCKET_HTTP], &api_service, &web->api, err) < 0 ||
	    serve(web, &listeners[SOCKET_METRICS], &metrics_service, &web->metrics, err) < 0) {
		web_stop(&web);
		return -1;
	}
	*web_r = web;
	return 0;
}

void web_stop(struct web **web)
{
	if (!*web)
		return;
	http_stop(&(*web)->api);
	http_stop(&(*web)->metrics);
	pthread_mutex_destroy(&(*web)->metrics_lock);
	pthread_mutex_destroy(&(*web)->wrong_tokens.lock);
	free(*web);
	*web = NULL;
}
