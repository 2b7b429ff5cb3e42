/* The socket that serves only the metrics. */
#include "milter/sockets/metrics_page.h"
#include "milter/web/services.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

void metrics_reply(struct web *web, struct http_reply *reply)
{
	reply->status = 200;
	reply->type = METRICS_TYPE;
	pthread_mutex_lock(&web->metrics_lock);
	metrics_append_page(&reply->body, web->service);
	pthread_mutex_unlock(&web->metrics_lock);
}

static void answer(void *context, const struct http_request *request, struct http_reply *reply)
{
	bool gets = strcmp(request->method, "GET") == 0;

	*reply = (struct http_reply){
		gets ? 404 : 405, METRICS_TYPE, .header = "Allow", .header_value = "GET, HEAD", .closes = true,
	};
	if (gets && strcmp(request->path, "/metrics") == 0)
		metrics_reply(context, reply);
	else
		reply->constant_body = slice_of("Only GET /metrics is served here.\n");
}

const struct http_service metrics_service = { .answer = answer };
