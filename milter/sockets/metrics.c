#include "milter/sockets/metrics_page.h"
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

void metrics_serve(struct daemon *daemon, struct exchange *exchange)
{
	struct slice rest = exchange->input, hint = slice_of("Only GET /metrics is served here.\n");
	struct http_request request;
	enum request_state state = request_take_http(&rest, &request);
	bool gets = state == REQUEST_WHOLE && slice_equal(request.method, slice_of("GET"));
	struct buf page = { 0 };

	if (state == REQUEST_PARTIAL || !exchange_runs_in(exchange, POOL_METRICS))
		return;
	exchange->close = true;
	if (state == REQUEST_BROKEN) {
		respond(exchange->output, "400 Bad Request", hint, true);
	} else if (!gets && !slice_equal(request.method, slice_of("HEAD"))) {
		respond(exchange->output, "405 Method Not Allowed", hint, true);
	} else if (!slice_equal(request.path, slice_of("/metrics"))) {
		respond(exchange->output, "404 Not Found", hint, gets);
	} else {
		metrics_append_page(&page, daemon);
		respond(exchange->output, page.failed ? "503 Service Unavailable" : "200 OK",
			page.failed ? slice_of("") : buf_slice(&page), gets);
		buf_free(&page);
	}
}
