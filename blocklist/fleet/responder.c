#include "blocklist/fleet/responder.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "base/log.h"
#include "base/pool.h"
#include "base/thread.h"
#include "blocklist/fleet/message.h"

#define THREADS 3
#define WAITING_MAX 256

struct responder {
	uint64_t host;
	const struct fleet_receiver *receiver;
	_Atomic uint64_t *skipped;
	struct pool *pool;
	pthread_t thread;
	bool listens;
	atomic_bool failed;
	atomic_uint waiting;
	_Atomic uint64_t next_warning;
	struct link in;

	pthread_mutex_t mutex;
	struct link out;
};

struct job {
	struct pool_job job;
	struct responder *responder;
	struct message question;
	uint64_t deadline;
};

static void send_out(struct responder *responder, enum message_kind kind, uint64_t to, struct slice bytes)
{
	struct error ignored;

	pthread_mutex_lock(&responder->mutex);
	if (!responder->failed && message_send(&responder->out, kind, to, bytes, &ignored) < 0)
		responder->failed = true;
	pthread_mutex_unlock(&responder->mutex);
}

/* A flood is counted, not logged. */
static void skip_question(struct responder *responder, const struct error *cause)
{
	uint64_t now = env_monotonic(env_system());

	++*responder->skipped;
	if (now < responder->next_warning)
		return;
	responder->next_warning = now + SECOND;
	log_warning("fleet", "skipping a question from the server: %s", cause->text);
}

static void answer(struct responder *responder, const struct message *question)
{
	AUTO(message_free) struct message reply = { responder->host, question->number };
	AUTO(buf_free) struct buf bytes = { 0 };
	struct error err;
	int result = responder->receiver->answer(responder->receiver->context, question->body, &reply.body, &err);

	if (result < 0 && err.code == EPROTO)
		skip_question(responder, &err);
	if (result < 0 || message_encode(&bytes, MESSAGE_ANSWER, &reply, &err) < 0) {
		message_free(&reply);
		reply.body = json_pack("{so si}", "error", json_text(slice_of(err.text)), "code", err.code);
		if (message_encode(&bytes, MESSAGE_ANSWER, &reply, &err) < 0)
			return;
	}
	send_out(responder, MESSAGE_ANSWER, question->from, buf_slice(&bytes));
}

static void run_job(void *context)
{
	struct job *job = context;

	if (!job->responder->failed && env_monotonic(env_system()) < job->deadline)
		answer(job->responder, &job->question);
	job->responder->waiting--;
	message_free(&job->question);
	free(job);
}

static void take_question(struct responder *responder, struct slice bytes)
{
	struct job *job = responder->waiting < WAITING_MAX ? malloc(sizeof(*job)) : NULL;
	struct error err;

	if (!job)
		return;
	*job = (struct job){ { run_job, job }, responder, .deadline = env_monotonic(env_system()) + ANSWER_PATIENCE };
	if (message_decode(bytes, MESSAGE_QUESTION, &job->question, &err) == 0) {
		responder->waiting++;
		pool_submit(responder->pool, &job->job);
		return;
	}
	free(job);
	skip_question(responder, &err);
}

/* After a silence it sends itself an empty question, which proves both connections. */
static void *listen_for_questions(void *argument)
{
	struct responder *responder = argument;
	AUTO(buf_free) struct buf bytes = { 0 };
	struct error err;

	for (bool probing = false; !responder->failed;) {
		bool heard = message_receive(&responder->in, &bytes, &err) == 0;

		if (heard && bytes.len)
			take_question(responder, buf_slice(&bytes));
		else if (!heard && (probing || err.code != ETIMEDOUT))
			responder->failed = true;
		else if (!heard)
			send_out(responder, MESSAGE_QUESTION, responder->host, slice_of(""));
		probing = !heard;
	}
	return NULL;
}

int responder_start(const struct fleet_url *url, uint64_t host, const struct fleet_receiver *receiver, int cancel_fd,
		    _Atomic uint64_t *skipped, struct responder **responder_r, struct error *err)
{
	struct responder *responder = *responder_r = malloc(sizeof(*responder));

	if (!responder)
		return error_no_memory(err);
	*responder = (struct responder){ host, receiver, skipped, .mutex = PTHREAD_MUTEX_INITIALIZER };
	responder->listens =
		link_open(&responder->in, url, cancel_fd, err) == 0 &&
		message_listen(&responder->in, MESSAGE_QUESTION, host, err) == 0 &&
		link_open(&responder->out, url, cancel_fd, err) == 0 &&
		pool_start("fleet-answers", THREADS, &responder->pool, err) == 0 &&
		thread_start(&responder->thread, "fleet-questions", listen_for_questions, responder, err) == 0;
	return responder->listens ? 0 : -1;
}

void responder_stop(struct responder **responder)
{
	struct responder *old = *responder;

	if (!old)
		return;
	old->failed = true;
	if (old->listens) {
		shutdown(old->in.context->fd, SHUT_RDWR);
		shutdown(old->out.context->fd, SHUT_RDWR);
		pthread_join(old->thread, NULL);
	}
	pool_stop(&old->pool);
	link_close(&old->in);
	link_close(&old->out);
	free(old);
	*responder = NULL;
}

bool responder_has_failed(const struct responder *responder)
{
	return responder->failed || !responder->listens;
}
