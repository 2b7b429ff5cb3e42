#include "milter/web/http.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/env.h"
#include "base/thread.h"
#include "milter/sockets/server.h"

#define CONNECTIONS_MAX 512
#define CONNECTIONS_CLOSING 8 /* room for new ones while those that they replace are closed */
#define IDLE_SECONDS 60
#define MEMORY_MAX (16 * MIB)
/* A client that is still sending would not read the refusal, so this much of a large body is read and dropped. */
#define DISCARD_MAX (16 * MIB)

struct connection {
	struct http_server *server;
	struct MHD_Connection *handle;
	TAILQ_ENTRY(connection) link;
	size_t memory;
	bool evicted;

	/* The request in hand. While it is STAGE_ANSWERING, it belongs to a pool. */
	enum { STAGE_IDLE, STAGE_READING, STAGE_ANSWERING, STAGE_SENDING } stage;
	uint64_t received, due;
	struct pool_job job;
	struct http_request request;
	struct http_reply reply;
};

TAILQ_HEAD(connections, connection);

struct http_server {
	const struct http_service *service;
	void *context;
	struct MHD_Daemon *library;
	struct pool *pools[HTTP_POOLS], *delays;
	atomic_size_t delayed;
	pthread_mutex_t handing_over;
	atomic_bool stopping;

	/* Only the library's thread touches these. Evicted connections do not count. */
	struct connections connections; /* the one whose last request is oldest first */
	size_t count, limit, memory;
};

static const char *const common_headers[][2] = {
	{ "Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
				     "connect-src 'self'; base-uri 'none'; form-action 'none'; "
				     "frame-ancestors 'none'; require-trusted-types-for 'script'" },
	{ "X-Content-Type-Options", "nosniff" },
	{ "Referrer-Policy", "no-referrer" },
	{ "Cache-Control", "no-store" },
};

static void set_memory(struct connection *connection, size_t memory)
{
	connection->server->memory -= connection->memory;
	connection->memory = connection->evicted ? 0 : memory;
	connection->server->memory += connection->memory;
}

static void stop_counting(struct connection *connection)
{
	if (connection->evicted)
		return;
	connection->evicted = true;
	set_memory(connection, 0);
	TAILQ_REMOVE(&connection->server->connections, connection, link);
	connection->server->count--;
}

static void make_room(const struct connection *newest)
{
	struct http_server *server = newest->server;
	struct connection *next = TAILQ_FIRST(&server->connections);

	while (next && (server->count > server->limit || server->memory > MEMORY_MAX)) {
		struct connection *old = next;

		next = TAILQ_NEXT(old, link);
		if (old == newest || old->stage == STAGE_ANSWERING || (server->count <= server->limit && !old->memory))
			continue;
		stop_counting(old);
		shutdown(MHD_get_connection_info(old->handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
			 SHUT_RDWR);
	}
}

static void forget_request(struct connection *connection)
{
	json_decref(connection->request.parameters);
	buf_free(&connection->request.body);
	buf_free(&connection->reply.body);
	connection->request = (struct http_request){ 0 };
	connection->reply = (struct http_reply){ 0 };
	connection->received = 0;
	connection->stage = STAGE_IDLE;
	set_memory(connection, 0);
}

static void on_connection(void *context, struct MHD_Connection *handle, void **state,
			  enum MHD_ConnectionNotificationCode event)
{
	struct http_server *server = context;
	struct connection *connection = *state;

	if (event == MHD_CONNECTION_NOTIFY_STARTED && (connection = *state = calloc(1, sizeof(*connection)))) {
		connection->server = server;
		connection->handle = handle;
		TAILQ_INSERT_TAIL(&server->connections, connection, link);
		server->count++;
		make_room(connection);
	} else if (connection) {
		forget_request(connection);
		stop_counting(connection);
		free(connection);
	}
}

static void on_completed(void *context, struct MHD_Connection *handle, void **state,
			 enum MHD_RequestTerminationCode cause)
{
	if (*state)
		forget_request(*state);
}

static void end_delay(void *argument)
{
	struct connection *connection = argument;
	uint64_t now = env_monotonic(env_system());

	if (now < connection->due && !connection->server->stopping)
		thread_sleep(connection->due - now);
	connection->server->delayed--;
	MHD_resume_connection(connection->handle);
}

static void answer(void *argument)
{
	struct connection *connection = argument;
	struct http_server *server = connection->server;

	if (!server->stopping)
		server->service->answer(server->context, &connection->request, &connection->reply);
	/* Delayed replies hold their connections, so they may not have them all. */
	if (!connection->reply.delay || server->delayed >= server->limit / 2) {
		MHD_resume_connection(connection->handle);
		return;
	}
	server->delayed++;
	connection->due = env_monotonic(env_system()) + connection->reply.delay;
	connection->job.run = end_delay;
	pool_submit(server->delays, &connection->job);
}

static enum MHD_Result send_reply(struct connection *connection)
{
	const struct http_reply *reply = &connection->reply;
	struct slice body = reply->constant_body.len ? reply->constant_body : buf_slice(&reply->body);

	connection->stage = STAGE_SENDING;
	if (!reply->status || reply->body.failed)
		return MHD_NO;
	buf_free(&connection->request.body);
	set_memory(connection, reply->body.capacity);
	make_room(connection);

	struct MHD_Response *response =
		MHD_create_response_from_buffer(body.len, (void *)body.data, MHD_RESPMEM_PERSISTENT);
	bool whole = response && MHD_add_response_header(response, "Content-Type", reply->type) &&
		     (!reply->header || MHD_add_response_header(response, reply->header, reply->header_value)) &&
		     (!reply->closes || MHD_add_response_header(response, "Connection", "close"));

	for (size_t i = 0; whole && i < COUNT_OF(common_headers); i++)
		whole = MHD_add_response_header(response, common_headers[i][0], common_headers[i][1]);
	whole = whole && MHD_queue_response(connection->handle, reply->status, response);
	MHD_destroy_response(response);
	return whole ? MHD_YES : MHD_NO;
}

static enum MHD_Result hand_over(struct connection *connection)
{
	struct http_server *server = connection->server;

	if (!server->service->choose_pool) {
		server->service->answer(server->context, &connection->request, &connection->reply);
		return send_reply(connection);
	}
	pthread_mutex_lock(&server->handing_over);
	bool stopping = server->stopping;

	if (!stopping) {
		connection->stage = STAGE_ANSWERING;
		connection->job = (struct pool_job){ answer, connection };
		MHD_suspend_connection(connection->handle);
		pool_submit(server->pools[server->service->choose_pool(&connection->request)], &connection->job);
	}
	pthread_mutex_unlock(&server->handing_over);
	return stopping ? MHD_NO : MHD_YES;
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *key, size_t key_len,
				     const char *value, size_t len)
{
	struct http_request *request = context;

	/* A form sends the fields that were left empty too. */
	if (!value || !len)
		return MHD_YES;
	if (json_object_get(request->parameters, key))
		request->bad_parameters = "a parameter is given twice";
	else if (strlen(key) != key_len || strlen(value) != len ||
		 json_object_set_new(request->parameters, key, json_string(value)) < 0)
		request->bad_parameters = "a parameter is not UTF-8 text";
	return MHD_YES;
}

static void name_client(struct connection *connection)
{
	const struct sockaddr *address =
		MHD_get_connection_info(connection->handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
	struct http_request *request = &connection->request;

	if (!address || (address->sa_family != AF_INET && address->sa_family != AF_INET6) ||
	    getnameinfo(address,
			address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6),
			request->client, sizeof(request->client), NULL, 0, NI_NUMERICHOST) != 0)
		slice_copy(slice_of("unix"), request->client, sizeof(request->client));
}

static enum MHD_Result begin_request(struct connection *connection, const char *method, const char *path)
{
	struct http_request *request = &connection->request;
	const char *length = MHD_lookup_connection_value(connection->handle, MHD_HEADER_KIND, "Content-Length");

	TAILQ_REMOVE(&connection->server->connections, connection, link);
	TAILQ_INSERT_TAIL(&connection->server->connections, connection, link);
	connection->stage = STAGE_READING;
	request->method = strcmp(method, "HEAD") == 0 ? "GET" : method;
	request->path = path;
	request->authorization = MHD_lookup_connection_value(connection->handle, MHD_HEADER_KIND, "Authorization");
	name_client(connection);
	if (!(request->parameters = json_object()))
		return MHD_NO;
	MHD_get_connection_values_n(connection->handle, MHD_GET_ARGUMENT_KIND, add_parameter, request);
	request->too_large = length && strtoull(length, NULL, 10) > DISCARD_MAX;
	return request->too_large ? hand_over(connection) : MHD_YES;
}

static enum MHD_Result read_body(struct connection *connection, const char *data, size_t *len)
{
	struct http_request *request = &connection->request;

	connection->received += *len;
	request->too_large = connection->received > HTTP_BODY_MAX;
	if (request->too_large)
		buf_free(&request->body);
	else
		buf_append(&request->body, data, *len);
	*len = 0;
	set_memory(connection, request->body.capacity);
	make_room(connection);
	return request->body.failed || connection->received > DISCARD_MAX ? MHD_NO : MHD_YES;
}

/* Called for the head, for each part of the body, at its end, and once more when the connection has been resumed. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *handle, const char *path, const char *method,
				  const char *version, const char *data, size_t *len, void **state)
{
	struct connection *connection =
		MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;

	if (!connection || connection->evicted)
		return MHD_NO;
	*state = connection;
	if (connection->stage == STAGE_IDLE)
		return begin_request(connection, method, path);
	if (connection->stage == STAGE_READING)
		return *len ? read_body(connection, data, len) : hand_over(connection);
	return send_reply(connection);
}

static int start(struct http_server *server, int listener, struct error *err)
{
	for (size_t i = 0; i < HTTP_POOLS; i++)
		if (server->service->threads[i] &&
		    pool_start("http", server->service->threads[i], &server->pools[i], err) < 0)
			return -1;
	if (server->service->choose_pool && pool_start("http-delays", 1, &server->delays, err) < 0)
		return -1;

	/* The library closes the socket that it is given. */
	int copy = fcntl(listener, F_DUPFD_CLOEXEC, 0);

	if (copy < 0 || fcntl(copy, F_SETFL, O_NONBLOCK) < 0)
		return error_sys(err, errno, "cannot start the HTTP server");
	server->library =
		MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request,
				 server, MHD_OPTION_LISTEN_SOCKET, copy, MHD_OPTION_CONNECTION_LIMIT,
				 (unsigned)server->limit + CONNECTIONS_CLOSING, MHD_OPTION_CONNECTION_TIMEOUT,
				 (unsigned)IDLE_SECONDS, MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
				 MHD_OPTION_NOTIFY_COMPLETED, on_completed, server, MHD_OPTION_END);
	return server->library ? 0 : error_set(err, "cannot start the HTTP server");
}

int http_start(int listener, const struct http_service *service, void *context, struct http_server **server_r,
	       struct error *err)
{
	struct http_server *server = calloc(1, sizeof(*server));

	if (!server)
		return error_no_memory(err);
	server->service = service;
	server->context = context;
	server->limit = server_client_limit() < CONNECTIONS_MAX ? server_client_limit() : CONNECTIONS_MAX;
	TAILQ_INIT(&server->connections);
	pthread_mutex_init(&server->handing_over, NULL);
	if (start(server, listener, err) < 0) {
		http_stop(&server);
		return -1;
	}
	*server_r = server;
	return 0;
}

void http_stop(struct http_server **server)
{
	struct http_server *old = *server;

	if (!old)
		return;
	/* The library cannot be stopped while a connection is suspended. */
	pthread_mutex_lock(&old->handing_over);
	old->stopping = true;
	pthread_mutex_unlock(&old->handing_over);
	for (size_t i = 0; i < HTTP_POOLS; i++)
		pool_stop(&old->pools[i]);
	pool_stop(&old->delays);
	if (old->library)
		MHD_stop_daemon(old->library);
	pthread_mutex_destroy(&old->handing_over);
	free(old);
	*server = NULL;
}
