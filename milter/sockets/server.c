#include "milter/sockets/server.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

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

struct client {
	struct server *server;
	TAILQ_ENTRY(client) link;
	int fd;
	struct event *readable, *writable;
	struct buf input, output;
	size_t served; /* of the input */
	size_t memory; /* as last added to the server's */
	bool ended, closing;
	size_t discarded;

	/* While it is busy, a worker reads the input and owns `reply`. */
	bool busy;
	struct job job;
	server_task *task;
	struct slice request;
	struct buf reply;
};

TAILQ_HEAD(clients, client);

struct server {
	struct event_base *base;
	struct event *acceptable, *pause;
	server_protocol *protocol;
	void *context;
	bool winding_down;

	struct clients clients; /* the one silent longest first */
	size_t client_count, client_limit, memory;
	char incoming[READ_MAX];
};

static void client_free(struct client *client)
{
	struct server *server = client->server;

	TAILQ_REMOVE(&server->clients, client, link);
	server->client_count--;
	server->memory -= client->memory;
	if (client->readable)
		event_free(client->readable);
	if (client->writable)
		event_free(client->writable);
	close(client->fd);
	buf_free(&client->input);
	buf_free(&client->output);
	free(client);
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
		*buf = (struct buf){ 0 };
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

/* Returns whether it stopped for want of input. */
static bool serve_requests(struct client *client)
{
	struct server *server = client->server;

	while (!client->busy && !client->closing && client->output.len < allowance(server, BACKLOG_MAX)) {
		struct slice input = slice_skip(buf_slice(&client->input), client->served);
		struct exchange exchange = { .input = input, .ended = client->ended, .output = &client->output };

		if (input.len)
			server->protocol(server->context, &exchange);
		client->served += input.len - exchange.input.len;
		client->closing = exchange.close;
		if (exchange.task) {
			client->busy = true;
			client->task = exchange.task;
			client->request = exchange.request;
			workers_submit(exchange.workers, &client->job);
		} else if (exchange.input.len == input.len && !exchange.close) {
			return true;
		}
	}
	return false;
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
	bool starved = serve_requests(client);

	if (client->output.failed)
		return false;
	send_output(client);
	bool flushed = !client->output.len, held_back = !starved && !client->closing;
	if (client->busy)
		return watch(client->readable, false) == 0 && watch(client->writable, !flushed) == 0;

	drop_front(&client->input, client->closing ? client->input.len : client->served);
	client->served = 0;
	if (flushed && client->ended && (starved || client->closing))
		return false;
	/* To close with input unread would reset the connection, and the last reply might be lost. */
	if (flushed && client->closing)
		shutdown(client->fd, SHUT_WR);
	return watch(client->readable, !client->ended && (starved || client->closing)) == 0 &&
	       watch(client->writable, !flushed || held_back) == 0;
}

static void keep_within_memory(struct server *server)
{
	while (server->memory > MEMORY_MAX) {
		struct client *largest = NULL;

		for (struct client *client = TAILQ_FIRST(&server->clients); client; client = TAILQ_NEXT(client, link))
			if (!client->busy && client->memory > (largest ? largest->memory : 0))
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
		client->ended = client->closing = true;
		if (!client->busy) {
			client_free(client);
			return;
		}
		event_del(client->readable);
		event_del(client->writable);
	}
	server->memory -= client->memory;
	client->memory = client->input.capacity + client->output.capacity;
	server->memory += client->memory;
	keep_within_memory(server);
}

static void on_readable(evutil_socket_t fd, short what, void *argument)
{
	struct client *client = argument;
	struct server *server = client->server;
	ssize_t len = recv(fd, server->incoming, allowance(server, READ_MAX), 0);

	if (len < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (len <= 0)
		client->ended = true;
	else if (client->closing)
		client->discarded += (size_t)len;
	else
		buf_append(&client->input, server->incoming, (size_t)len);

	if (client->input.failed || client->discarded > LINGER_MAX)
		client_free(client);
	else
		take_turn(client);
}

static void on_writable(evutil_socket_t fd, short what, void *client)
{
	take_turn(client);
}

static void run_task(void *argument)
{
	struct client *client = argument;
	struct ucred peer;
	socklen_t len = sizeof(peer);

	if (getsockopt(client->fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) < 0)
		peer.uid = (uid_t)-1;
	client->task(client->server->context, client->request, peer.uid, &client->reply);
}

static void finish_task(void *argument, bool ran)
{
	struct client *client = argument;

	client->busy = false;
	client->output.failed |= client->reply.failed;
	buf_append_slice(&client->output, buf_slice(&client->reply));
	drop_front(&client->reply, client->reply.len);
	if (!ran || client->server->winding_down)
		client->closing = true;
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
	client->job = (struct job){ .run = run_task, .finish = finish_task, .context = client };
	client->readable = event_new(server->base, fd, EV_READ | EV_PERSIST, on_readable, client);
	client->writable = event_new(server->base, fd, EV_WRITE | EV_PERSIST, on_writable, client);
	TAILQ_INSERT_TAIL(&server->clients, client, link);
	server->client_count++;
	if (!client->readable || !client->writable || event_add(client->readable, NULL) < 0)
		client_free(client);
}

static bool close_most_silent(struct server *server)
{
	struct client *client = TAILQ_FIRST(&server->clients);

	while (client && client->busy)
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

static size_t choose_client_limit(void)
{
	struct rlimit descriptors = { 0 };

	getrlimit(RLIMIT_NOFILE, &descriptors);
	rlim_t share = descriptors.rlim_cur / DESCRIPTOR_SHARE;
	return share < CLIENTS_MIN ? CLIENTS_MIN : share > CLIENTS_MAX ? CLIENTS_MAX : (size_t)share;
}

int server_start(struct event_base *base, int listener, server_protocol *protocol, void *context,
		 struct server **server_r, struct error *err)
{
	struct server *server = calloc(1, sizeof(*server));

	if (!server)
		return error_no_memory(err);
	server->base = base;
	server->protocol = protocol;
	server->context = context;
	server->client_limit = choose_client_limit();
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
	if (old->acceptable)
		event_free(old->acceptable);
	if (old->pause)
		event_free(old->pause);
	free(old);
	*server = NULL;
}
