/*
 * bench_pipeline SOCKET bloomgate|redis ADDRESSES DEPTH
 * Asks whether each address in the file is listed, sending DEPTH requests at a time and then reading their replies.
 * Prints requests a second, and how many were listed.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/env.h"
#include "bench/common/measure.h"
#include "blocklist/config/endpoint.h"

#define READ_SIZE 65536

struct batch {
	size_t end; /* in the requests */
	size_t count;
};

struct pipeline {
	int fd;
	bool redis;
	struct buf requests, replies;
	struct batch *batches;
	size_t batch_count, batch_capacity, total;
};

static void prepare(struct pipeline *pipeline, struct slice addresses, size_t depth)
{
	struct slice address;
	struct error err;

	for (; slice_next_word(&addresses, "\n", &address); pipeline->total++) {
		size_t index = pipeline->total / depth;

		if (pipeline->redis)
			buf_printf(&pipeline->requests, "*3\r\n$9\r\nSISMEMBER\r\n$4\r\nspam\r\n$%zu\r\n%.*s\r\n",
				   address.len, SLICE_ARGS(address));
		else
			buf_printf(&pipeline->requests, "check %.*s\n", SLICE_ARGS(address));
		measure_check(array_reserve(&pipeline->batches, &pipeline->batch_capacity, index + 1,
					    sizeof(struct batch), &err),
			      &err);
		pipeline->batches[index] = (struct batch){ pipeline->requests.len, pipeline->total % depth + 1 };
		pipeline->batch_count = index + 1;
	}
	measure_check(buf_check(&pipeline->requests, &err), &err);
}

static size_t count_of(struct slice text, const char *part)
{
	size_t count = 0;

	for (const char *found; (found = memmem(text.data, text.len, part, strlen(part))); count++)
		text = slice_skip(text, (size_t)(found - text.data) + 1);
	return count;
}

/* Both servers answer each request with one line. */
static int exchange(struct pipeline *pipeline, struct slice requests, size_t count, struct error *err)
{
	if (write(pipeline->fd, requests.data, requests.len) != (ssize_t)requests.len)
		return error_sys(err, errno, "cannot send the requests");
	buf_clear(&pipeline->replies);
	while (count) {
		char *space = buf_reserve(&pipeline->replies, READ_SIZE);
		ssize_t got = space ? read(pipeline->fd, space, READ_SIZE) : -1;

		if (got <= 0)
			return error_set(err, "the replies ended early");
		pipeline->replies.len += (size_t)got;
		count -= count_of(slice_make(space, (size_t)got), "\n");
	}
	return 0;
}

static void run(struct pipeline *pipeline)
{
	size_t listed = 0, start = 0;
	double elapsed = 0;
	struct error err;

	for (const struct batch *batch = pipeline->batches; batch < pipeline->batches + pipeline->batch_count;
	     batch++) {
		struct slice requests = slice_make(pipeline->requests.data + start, batch->end - start);
		double began = measure_now();

		measure_check(exchange(pipeline, requests, batch->count, &err), &err);
		elapsed += measure_now() - began;
		listed += count_of(buf_slice(&pipeline->replies), pipeline->redis ? ":1" : "\"reject\"");
		start = batch->end;
	}
	printf("%f %zu\n", (double)pipeline->total / elapsed, listed);
}

int main(int argc, char **argv)
{
	size_t depth = argc == 5 ? strtoul(argv[4], NULL, 10) : 0;
	struct buf addresses = { 0 };
	struct endpoint server;
	struct error err;

	if (!depth) {
		fputs("usage: bench_pipeline SOCKET bloomgate|redis ADDRESSES DEPTH\n", stderr);
		return 2;
	}
	measure_check(endpoint_parse(argv[1], &server, &err), &err);
	measure_check(env_read_file(env_system(), argv[3], &addresses, &err), &err);

	struct pipeline pipeline = { .fd = endpoint_connect(&server, &err), .redis = strcmp(argv[2], "redis") == 0 };
	measure_check(pipeline.fd, &err);
	prepare(&pipeline, buf_slice(&addresses), depth);
	run(&pipeline);
	buf_free(&addresses);
	buf_free(&pipeline.requests);
	buf_free(&pipeline.replies);
	free(pipeline.batches);
	return 0;
}
