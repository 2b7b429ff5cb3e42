#include "blocklist/fleet/link.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef HAVE_HIREDIS_TLS
#include <hiredis/hiredis_ssl.h>
#include <openssl/ssl.h>

/* hiredis's own set-up would not check the certificate's name. */
static int start_tls(struct link *link, const char *host, struct error *err)
{
	SSL_CTX *settings = SSL_CTX_new(TLS_client_method());
	SSL *session = settings && SSL_CTX_set_default_verify_paths(settings) ? SSL_new(settings) : NULL;

	SSL_CTX_free(settings);
	if (!session)
		return error_set(err, "cannot set up TLS");
	SSL_set_verify(session, SSL_VERIFY_PEER, NULL);
	if (SSL_set1_host(session, host) && SSL_set_tlsext_host_name(session, host) &&
	    redisInitiateSSL(link->context, session) == REDIS_OK)
		return 0;
	SSL_free(session);
	return error_set(err, "TLS failed: %s; the certificate must name the host and come from a trusted authority",
			 link->context->errstr);
}
#endif

static int broken(const struct link *link, struct error *err)
{
	return error_set(err, "the connection failed: %s", link->context->errstr);
}

static int log_in(struct link *link, const struct fleet_url *url, struct error *err)
{
	int result = *url->user ? link_call(link, WORDS("AUTH", url->user, url->password), NULL, err)
				: link_call(link, WORDS("AUTH", url->password), NULL, err);

	if (result == 0 || err->code != EPROTO)
		return result;
	/* A server's own words may quote what it was sent. */
	if (strstr(err->text, "without any password configured"))
		return error_set(err,
				 "the server refused the login (AUTH), since it has no password; take the password "
				 "out of [fleet], or give the server one");
	return error_set(err, "the server refused the login (AUTH); check the user and password in [fleet]");
}

/* Asked now, since a server that wants a login just hangs up on a long command. */
static int check_welcome(struct link *link, struct error *err)
{
	if (link_call(link, WORDS("TIME"), NULL, err) == 0)
		return 0;
	if (err->code == EPROTO && strstr(err->text, "NOAUTH"))
		return error_set(err,
				 "the server wants a password (AUTH), and none is configured; set password-file in "
				 "[fleet]");
	return -1;
}

int link_open(struct link *link, const struct fleet_url *url, int cancel_fd, struct error *err)
{
	/* These waits cannot be cancelled, so they are short. */
	const struct timeval limit = { 2, 0 };
	char database[16];

	link->cancel_fd = cancel_fd;
	link->context = url->server.kind == ENDPOINT_UNIX
				? redisConnectUnixWithTimeout(url->server.name, limit)
				: redisConnectWithTimeout(url->server.name, url->server.port, limit);
	if (!link->context)
		return error_no_memory(err);
	if (link->context->err || redisSetTimeout(link->context, limit) != REDIS_OK)
		return error_set(err, "cannot connect: %s", link->context->errstr);
#ifdef HAVE_HIREDIS_TLS
	if (url->tls && start_tls(link, url->server.name, err) < 0)
		return -1;
#endif
	if ((*url->user || *url->password ? log_in(link, url, err) : check_welcome(link, err)) < 0)
		return -1;
	snprintf(database, sizeof(database), "%u", url->database);
	return url->database ? link_call(link, WORDS("SELECT", database), NULL, err) : 0;
}

void link_close(struct link *link)
{
	if (link->context)
		redisFree(link->context);
	link->context = NULL;
}

/* A command leaves SIGPIPE as it is, for the sake of its output, and hiredis would raise it. */
static int flush(struct link *link, struct error *err)
{
	sigset_t pipe_signal, before;
	int done = 0;

	sigemptyset(&pipe_signal);
	sigaddset(&pipe_signal, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &pipe_signal, &before);
	while (!done && redisBufferWrite(link->context, &done) == REDIS_OK)
		continue;
	if (!done)
		sigtimedwait(&pipe_signal, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return done ? 0 : broken(link, err);
}

int link_send(struct link *link, const struct slice *words, size_t count, struct error *err)
{
	const char **starts = calloc(count, sizeof(*starts));
	size_t *lengths = calloc(count, sizeof(*lengths));

	for (size_t i = 0; starts && lengths && i < count; i++) {
		starts[i] = words[i].data;
		lengths[i] = words[i].len;
	}

	bool queued =
		starts && lengths && redisAppendCommandArgv(link->context, (int)count, starts, lengths) == REDIS_OK;

	free(starts);
	free(lengths);
	return queued ? flush(link, err) : error_no_memory(err);
}

static int read_more(struct link *link, struct error *err)
{
	struct pollfd waits[] = { { link->context->fd, POLLIN }, { link->cancel_fd, POLLIN } };
	uint64_t patience = link->patience ? link->patience : LINK_PATIENCE;
	int ready = TEMP_FAILURE_RETRY(poll(waits, COUNT_OF(waits), (int)(patience / MILLISECOND)));

	if (waits[1].revents)
		return error_code(err, ECANCELED, "stopped");
	if (ready <= 0)
		return error_code(err, ETIMEDOUT, "the server has not answered for %s", format_duration(patience).text);
	return redisBufferRead(link->context) == REDIS_OK ? 0 : broken(link, err);
}

int link_receive(struct link *link, redisReply **reply_r, struct error *err)
{
	void *received = NULL;

	while (!received) {
		if (redisGetReplyFromReader(link->context, &received) != REDIS_OK)
			return broken(link, err);
		if (!received && read_more(link, err) < 0)
			return -1;
	}

	redisReply *reply = received;
	int result =
		reply->type == REDIS_REPLY_ERROR ? error_code(err, EPROTO, "the server said: %.300s", reply->str) : 0;

	if (result < 0 && (strstr(reply->str, "NOPERM") || strstr(reply->str, "user executing the script")))
		error_suffix(err, "give the server's user the ACL that docs/fleet.md shows");
	if (result == 0 && reply_r)
		*reply_r = reply;
	else
		freeReplyObject(reply);
	return result;
}

int link_call(struct link *link, const struct slice *words, size_t count, redisReply **reply_r, struct error *err)
{
	return link_send(link, words, count, err) < 0 ? -1 : link_receive(link, reply_r, err);
}

int link_call_for_number(struct link *link, const struct slice *words, size_t count, uint64_t *number_r,
			 struct error *err)
{
	redisReply *reply;

	if (link_call(link, words, count, &reply, err) < 0)
		return -1;
	*number_r = reply->integer > 0 ? (uint64_t)reply->integer : 0;
	freeReplyObject(reply);
	return 0;
}

const struct slice *link_words(const char *const *strings, struct slice *words_r)
{
	for (size_t i = 0; strings[i]; i++)
		words_r[i] = slice_of(strings[i]);
	return words_r;
}

size_t reply_count(const redisReply *reply)
{
	return reply && reply->type == REDIS_REPLY_ARRAY ? reply->elements : 0;
}

const redisReply *reply_at(const redisReply *reply, size_t index)
{
	return index < reply_count(reply) ? reply->element[index] : NULL;
}

struct slice reply_text(const redisReply *reply)
{
	return reply && reply->type == REDIS_REPLY_STRING ? slice_make(reply->str, reply->len) : slice_of("");
}
