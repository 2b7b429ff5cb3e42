#include "milter/sockets/metrics_page.h"
#include "milter/sockets/protocols.h"
#include "milter/sockets/request.h"

/* libevent's own HTTP server cannot bound its connections, and one page needs little of HTTP. */
static void respond(struct buf *output, const char *status, struct slice body, bool with_body)
{
	buf_printf(output,
		   "HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\nContent-Length: %zu\r\n"
		   "Allow: GET, HEAD\r\nConnection: close\r\n\r\n",
		   status, body.len);
	if (with_body)
		buf_append_slice(output, body);
}

static void send_page(void *daemon, struct slice method, uid_t peer, struct buf *output)
{
	struct buf page = { 0 };

	metrics_append_page(&page, daemon);
	if (page.failed)
		respond(output, "503 Service Unavailable", slice_of(""), false);
	else
		respond(output, "200 OK", buf_slice(&page), slice_equal(method, slice_of("GET")));
	buf_free(&page);
}

void metrics_serve(void *context, struct exchange *exchange)
{
	struct daemon *daemon = context;
	struct http_request request;
	enum request_state state = request_take_http(&exchange->input, &request);
	struct slice hint = slice_of("Only GET /metrics is served here.\n");

	if (state == REQUEST_PARTIAL)
		return;
	exchange->close = true;
	if (state == REQUEST_BROKEN) {
		respond(exchange->output, "400 Bad Request", hint, true);
	} else if (!slice_equal(request.method, slice_of("GET")) && !slice_equal(request.method, slice_of("HEAD"))) {
		respond(exchange->output, "405 Method Not Allowed", hint, true);
	} else if (!slice_equal(request.path, slice_of("/metrics"))) {
		respond(exchange->output, "404 Not Found", hint, slice_equal(request.method, slice_of("GET")));
	} else {
		exchange->workers = daemon->lanes[LANE_METRICS];
		exchange->task = send_page;
		exchange->request = request.method;
	}
}
