#include "milter/log_relay.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "base/queue.h"
#include "base/units.h"

#define WAITING_MAX (4 * MIB)
#define FINISH_LIMIT SECOND
/* Lines wait this long for company, so that a refusal seldom pays for waking the thread. */
#define GATHER (20 * MILLISECOND)

struct log_relay {
	struct queue *queue;
	uint64_t reported;
	char stream_buffer[64 * KIB]; /* longer than any line, so stdio hands over whole ones */
};

static ssize_t take(void *cookie, const char *data, size_t len)
{
	queue_push(((struct log_relay *)cookie)->queue, slice_make(data, len));
	return (ssize_t)len;
}

static void write_out(void *context, struct decoder *items, size_t count)
{
	struct log_relay *relay = context;
	AUTO(buf_free) struct buf lines = { 0 };
	struct error unreportable;

	while (count--)
		buf_append_slice(&lines, decode_slice(items));
	uint64_t dropped = log_relay_dropped(relay) - relay->reported;

	if (dropped)
		buf_printf(&lines, "level=warning event=log-dropped lines=%" PRIu64 "\n", dropped);
	relay->reported += dropped;
	io_write(STDERR_FILENO, buf_slice(&lines), &unreportable);
}

int log_relay_start(struct log_relay **relay_r, struct error *err)
{
	struct log_relay *relay = *relay_r = calloc(1, sizeof(*relay));
	FILE *stream = relay ? fopencookie(relay, "w", (cookie_io_functions_t){ .write = take }) : NULL;

	if (!stream)
		return error_no_memory(err);
	if (queue_start(&(struct queue_options){ "log", WAITING_MAX, GATHER, write_out, relay }, &relay->queue, err) <
	    0)
		return -1;
	setvbuf(stream, relay->stream_buffer, _IOLBF, sizeof(relay->stream_buffer));
	stderr = stream;
	return 0;
}

void log_relay_finish(struct log_relay *relay)
{
	if (relay && relay->queue)
		queue_drain(relay->queue, FINISH_LIMIT);
}

uint64_t log_relay_dropped(struct log_relay *relay)
{
	return queue_get_counters(relay->queue).refused;
}
