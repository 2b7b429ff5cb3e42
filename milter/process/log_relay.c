#include "milter/process/log_relay.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/thread.h"
#include "base/units.h"

#define WAITING_MAX (4 * MIB)
#define FINISH_LIMIT SECOND
/* Lines that come this soon after a write wait for the next, so that a refusal seldom pays for waking the thread. */
#define REST (20 * MILLISECOND)

struct log_relay {
	pthread_mutex_t lock;
	pthread_cond_t filled, emptied;
	struct buf waiting;
	bool writing;
	bool mid_line, dropping; /* of the line that is coming in, which stdio may hand over in pieces */
	uint64_t dropped, reported;
	char stream_buffer[BUFSIZ];
};

static void take_piece(struct log_relay *relay, struct slice piece)
{
	if (!relay->mid_line)
		relay->dropping = relay->waiting.len >= WAITING_MAX;
	relay->mid_line = piece.data[piece.len - 1] != '\n';
	if (!relay->dropping)
		buf_append_slice(&relay->waiting, piece);
	else if (!relay->mid_line)
		relay->dropped++;
}

static ssize_t take(void *cookie, const char *data, size_t len)
{
	struct log_relay *relay = cookie;

	pthread_mutex_lock(&relay->lock);
	for (struct slice rest = slice_make(data, len); rest.len;) {
		const char *newline = memchr(rest.data, '\n', rest.len);
		size_t piece = newline ? (size_t)(newline - rest.data) + 1 : rest.len;

		take_piece(relay, slice_make(rest.data, piece));
		rest = slice_skip(rest, piece);
	}
	pthread_cond_signal(&relay->filled);
	pthread_mutex_unlock(&relay->lock);
	return (ssize_t)len;
}

/* There is nowhere to report a failure. */
static void write_out(struct slice text)
{
	while (text.len) {
		ssize_t written = write(STDERR_FILENO, text.data, text.len);

		if (written > 0)
			text = slice_skip(text, (size_t)written);
		else if (written < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, -1);
		else if (written == 0 || errno != EINTR)
			return;
	}
}

static void *run(void *argument)
{
	struct log_relay *relay = argument;

	pthread_mutex_lock(&relay->lock);
	for (;;) {
		while (!relay->waiting.len)
			pthread_cond_wait(&relay->filled, &relay->lock);
		if (relay->dropped > relay->reported && (!relay->mid_line || relay->dropping)) {
			buf_printf(&relay->waiting, "level=warning event=log-dropped lines=%" PRIu64 "\n",
				   relay->dropped - relay->reported);
			relay->reported = relay->dropped;
		}

		struct buf lines = relay->waiting;
		relay->waiting = (struct buf){ 0 };
		relay->writing = true;
		pthread_mutex_unlock(&relay->lock);
		write_out(buf_slice(&lines));
		buf_free(&lines);
		pthread_mutex_lock(&relay->lock);
		relay->writing = false;
		pthread_cond_broadcast(&relay->emptied);
		pthread_mutex_unlock(&relay->lock);
		thread_sleep(REST);
		pthread_mutex_lock(&relay->lock);
	}
	return NULL;
}

int log_relay_start(struct log_relay **relay_r, struct error *err)
{
	struct log_relay *relay = calloc(1, sizeof(*relay));
	FILE *stream = relay ? fopencookie(relay, "w", (cookie_io_functions_t){ .write = take }) : NULL;
	pthread_t thread;

	if (!stream) {
		free(relay);
		return error_no_memory(err);
	}
	pthread_mutex_init(&relay->lock, NULL);
	condition_init(&relay->filled);
	condition_init(&relay->emptied);
	if (thread_start(&thread, "log", run, relay, err) < 0) {
		fclose(stream);
		free(relay);
		return -1;
	}
	pthread_detach(thread);
	setvbuf(stream, relay->stream_buffer, _IOLBF, sizeof(relay->stream_buffer));
	stderr = stream;
	*relay_r = relay;
	return 0;
}

void log_relay_finish(struct log_relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	while ((relay->waiting.len || relay->writing) && condition_wait(&relay->emptied, &relay->lock, FINISH_LIMIT))
		;
	pthread_mutex_unlock(&relay->lock);
}

uint64_t log_relay_dropped(struct log_relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	uint64_t dropped = relay->dropped;
	pthread_mutex_unlock(&relay->lock);
	return dropped;
}
