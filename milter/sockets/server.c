#include "milter/sockets/server.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/env.h"
#include "base/units.h"

#define CLIENTS_MIN 16
#define CLIENTS_MAX 4096
#define DESCRIPTOR_SHARE 8 /* one in so many of the process's; the rest are for mail and the store */
#define ACCEPTS_PER_TURN (CLIENTS_MIN / 2)
#define MEMORY_MAX (32 * MIB)
#define READ_MAX (64 * KIB)
#define BACKLOG_MAX (2 * MIB) /* of unread replies, past which a client's requests wait */
#define TIGHT_ALLOWANCE KIB /* stands in for both while half of the memory is taken */
#define LINGER_MAX (16 * MIB)
#define TURN (5 * MILLISECOND)

/*
 * Who has a client. Most turns leave nothing to do until the next request, so the pool just hands the client back, and
 * the event loop sleeps on. If the loop has stopped watching the socket meanwhile, the pool has to wake it.
 */
enum holder { HELD_BY_LOOP, HELD_BY_POOL, HELD_UNWATCHED };

struct client {
	struct server *server;
	TAILQ_ENTRY(client) link;
	int fd;
	struct event *readable, *writable, *served;
	size_t memory; /* as last added to the server's */
	size_t discarded;
	_Atomic(enum holder) holder; /* of the rest */

	struct pool_job job;
	enum pool_id pool;
	struct buf input, output;
	bool ended, closing;
	bool starved; /* the input holds no whole request */
};

TAILQ_HEAD(clients, client);

struct server {
	struct event_base *base;
	struct event *acceptable, *pause;
	const struct protocol *protocol;
	struct pool *const *pools;
	struct service *service;
	atomic_bool winding_down;

	struct clients clients; /* the one silent longest first */
	size_t client_count, client_limit;
	atomic_size_t memory;
	char incoming[READ_MAX];
	max_align_t shared[];
};

void event_drop(struct event *event)
{
	if (event)
		event_free(event);
}

static void client_free(struct client *client)
{
	struct server *server = client->server;

	TAILQ_REMOVE(&server->clients, client, link);
	server->client_count--;
	server->memory -= client->memory;
	event_drop(client->readable);
	event_drop(client->writable);
	event_drop(client->served);
	close(client->fd);
	buf_free(&client->input);
	buf_free(&client->output);
	free(client);
}

static bool is_busy(const struct client *client)
{
	return client->holder != HELD_BY_LOOP;
}

/* False unless it is HELD_BY_POOL. */
static bool change_holder(struct client *client, enum holder next)
{
	return atomic_compare_exchange_strong(&client->holder, &(enum holder){ HELD_BY_POOL }, next);
}

static void count_memory(struct client *client)
{
	client->server->memory -= client->memory;
	client->memory = client->input.capacity + client->output.capacity;
	client->server->memory += client->memory;
}

static size_t allowance(const struct server *server, size_t usual)
{
	return server->memory > MEMORY_MAX / 2 ? TIGHT_ALLOWANCE : usual;
}

/* An idle client holds no memory. */
static void drop_front(struct buf *buf, size_t count)
{
	if (count == buf->len) {
		buf_free(buf);
	} else if (count) {
		buf->len -= count;
		memmove(buf->data, buf->data + count, buf->len);
	}
}

static void send_output(struct client *client)
{
	if (!client->output.len)
		return;
	ssize_t sent = send(client->fd, client->output.data, client->output.len, MSG_NOSIGNAL);
	if (sent >= 0)
		drop_front(&client->output, (size_t)sent);
	else if (errno != EAGAIN && errno != EINTR)
		/* It wants no replies, but what it has sent is still carried out. */
		drop_front(&client->output, client->output.len);
}

/* One turn, on a pool's thread. */
static void serve_requests(void *argument)
{
	struct client *client = argument;
	struct server *server = client->server;
	struct exchange exchange = {
		buf_slice(&client->input), client->ended, &client->output, client->fd, server->shared, client->pool
	};
	uint64_t deadline = env_monotonic(env_system()) + TURN;

	do {
		size_t before = exchange.input.len;

		if (server->winding_down)
			exchange.close = true;
		else
			server->protocol->serve(server->service, &exchange);
		client->starved =
			!exchange.input.len || (exchange.input.len == before && exchange.pool == client->pool);
	} while (!client->starved && !exchange.close && exchange.pool == client->pool &&
		 client->output.len < allowance(server, BACKLOG_MAX) && env_monotonic(env_system()) < deadline);
	client->closing = exchange.close;
	client->pool = exchange.pool;
	drop_front(&client->input, client->input.len - (client->closing ? 0 : exchange.input.len));
	if (!client->output.failed)
		send_output(client);
	bool is_idle = !client->input.len && !client->output.len && !client->output.failed && !client->ended &&
		       !client->closing;

	if (is_idle)
		count_memory(client);
	if (!is_idle || !change_holder(client, HELD_BY_LOOP))
		event_active(client->served, 0, 0);
}

static int watch(struct event *event, bool wanted)
{
	if (wanted == (event_pending(event, EV_READ | EV_WRITE, NULL) != 0))
		return 0;
	return wanted ? event_add(event, NULL) : event_del(event);
}

/* Does all that can be done now, and arranges to be called again. False if the client is done with. */
static bool make_progress(struct client *client)
{
	if (client->output.failed)
		return false;
	send_output(client);
	bool flushed = !client->output.len, listens = client->starved || client->closing;

	if (flushed && client->ended && listens)
		return false;
	/* To close with input unread would reset the connection, and the last reply might be lost. */
	if (flushed && client->closing)
		shutdown(client->fd, SHUT_WR);
	bool is_due = !listens && client->output.len < allowance(client->server, BACKLOG_MAX);

	if (watch(client->readable, (listens || is_due) && !client->ended) < 0 ||
	    watch(client->writable, !flushed && !is_due) < 0)
		return false;
	client->holder = is_due ? HELD_BY_POOL : HELD_BY_LOOP;
	return true;
}

static void keep_within_memory(struct server *server)
{
	while (server->memory > MEMORY_MAX) {
		struct client *largest = NULL;

		for (struct client *client = TAILQ_FIRST(&server->clients); client; client = TAILQ_NEXT(client, link))
			// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow TAILQ_REMOVE.
			if (!is_busy(client) && client->memory > (largest ? largest->memory : 0))
				largest = client;
		if (!largest)
			return;
		client_free(largest);
	}
}

static void take_turn(struct client *client)
{
	struct server *server = client->server;

	TAILQ_REMOVE(&server->clients, client, link);
	TAILQ_INSERT_TAIL(&server->clients, client, link);
	if (!make_progress(client)) {
		client_free(client);
		return;
	}
	count_memory(client);
	if (is_busy(client))
		pool_submit(server->pools[client->pool], &client->job);
	keep_within_memory(server);
}

static void on_readable(evutil_socket_t fd, short what, void *argument)
{
	struct client *client = argument;
	struct server *server = client->server;

	if (change_holder(client, HELD_UNWATCHED)) {
		event_del(client->readable);
		return;
	}
	ssize_t len = recv(fd, server->incoming, allowance(server, READ_MAX), 0);

	if (len < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (len <= 0)
		client->ended = true;
	else if (client->closing)
		client->discarded += (size_t)len;
	else
		buf_append(&client->input, server->incoming, (size_t)len);

	client->starved = !client->input.len;
	if (client->input.failed || client->discarded > LINGER_MAX)
		client_free(client);
	else
		take_turn(client);
}

static void on_writable_or_served(evutil_socket_t fd, short what, void *argument)
{
	struct client *client = argument;

	client->holder = HELD_BY_LOOP;
	take_turn(client);
}

static void client_create(struct server *server, int fd)
{
	struct client *client = calloc(1, sizeof(*client));

	if (!client) {
		close(fd);
		return;
	}
	client->server = server;
	client->fd = fd;
	client->starved = true;
	client->job = (struct pool_job){ serve_requests, client };
	client->served = event_new(server->base, -1, 0, on_writable_or_served, client);
	client->readable = event_new(server->base, fd, EV_READ | EV_PERSIST, on_readable, client);
	client->writable = event_new(server->base, fd, EV_WRITE | EV_PERSIST, on_writable_or_served, client);
	TAILQ_INSERT_TAIL(&server->clients, client, link);
	server->client_count++;
	if (!client->readable || !client->writable || !client->served || event_add(client->readable, NULL) < 0)
		client_free(client);
}

static bool close_most_silent(struct server *server)
{
	struct client *client = TAILQ_FIRST(&server->clients);

	while (client && is_busy(client))
		client = TAILQ_NEXT(client, link);
	if (!client)
		return false;
	client_free(client);
	return true;
}

/* Those who want in wait in the kernel's backlog meanwhile. */
static void pause_accepting(struct server *server)
{
	if (event_add(server->pause, &(struct timeval){ .tv_usec = 20 * MILLISECOND }) == 0)
		event_del(server->acceptable);
}

static void on_pause_over(evutil_socket_t fd, short what, void *argument)
{
	struct server *server = argument;

	if (event_add(server->acceptable, NULL) < 0)
		pause_accepting(server);
}

static void on_acceptable(evutil_socket_t listener, short what, void *argument)
{
	struct server *server = argument;

	if (server->client_count >= server->client_limit && !close_most_silent(server)) {
		pause_accepting(server);
		return;
	}
	for (int i = 0; i < ACCEPTS_PER_TURN && server->client_count < server->client_limit; i++) {
		int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

		if (fd < 0) {
			if (errno != EAGAIN && errno != ECONNABORTED && errno != EINTR)
				pause_accepting(server);
			return;
		}
		client_create(server, fd);
	}
}

size_t server_client_limit(void)
{
	struct rlimit descriptors = { 0 };

	getrlimit(RLIMIT_NOFILE, &descriptors);
	rlim_t share = descriptors.rlim_cur / DESCRIPTOR_SHARE;
	return share < CLIENTS_MIN ? CLIENTS_MIN : share > CLIENTS_MAX ? CLIENTS_MAX : (size_t)share;
}

int server_start(struct event_base *base, int listener, const struct protocol *protocol, struct pool *const *pools,
		 struct service *service, struct server **server_r, struct error *err)
{
	struct server *server = calloc(1, sizeof(*server) + protocol->shared_size);

	if (!server)
		return error_no_memory(err);
	server->base = base;
	server->protocol = protocol;
	server->pools = pools;
	server->service = service;
	server->client_limit = server_client_limit();
	TAILQ_INIT(&server->clients);
	server->acceptable = event_new(base, listener, EV_READ | EV_PERSIST, on_acceptable, server);
	server->pause = evtimer_new(base, on_pause_over, server);
	if (!server->acceptable || !server->pause || fcntl(listener, F_SETFL, O_NONBLOCK) < 0 ||
	    event_add(server->acceptable, NULL) < 0) {
		server_stop(&server);
		return error_no_memory(err);
	}
	*server_r = server;
	return 0;
}

void server_stop_accepting(struct server *server)
{
	if (!server)
		return;
	event_del(server->acceptable);
	event_del(server->pause);
}

void server_wind_down(struct server *server)
{
	if (server)
		server->winding_down = true;
}

void server_stop(struct server **server)
{
	struct server *old = *server;

	if (!old)
		return;
	for (struct client *client = TAILQ_FIRST(&old->clients), *next; client; client = next) {
		next = TAILQ_NEXT(client, link);
		client_free(client);
	}
	event_drop(old->acceptable);
	event_drop(old->pause);
	free(old);
	*server = NULL;
}
