/*
 * bench_exchange SOCKET REQUESTS END WANTED MILLISECONDS
 * Sends the requests in the file, which NULs part, one at a time on one connection, round and round until the time is
 * up. A reply ends with END. Prints how many it sent, the seconds taken, and how many replies held WANTED.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/env.h"
#include "base/io.h"
#include "base/words.h"
#include "bench/common/measure.h"
#include "blocklist/config/endpoint.h"

#define READ_SIZE 65536

static int exchange(int fd, struct slice request, struct slice end, struct buf *reply, struct error *err)
{
	if (io_write(fd, request, err) < 0)
		return -1;
	buf_clear(reply);
	while (reply->len < end.len || !slice_equal(slice_skip(buf_slice(reply), reply->len - end.len), end)) {
		char *space = buf_reserve(reply, READ_SIZE);
		ssize_t got = space ? read(fd, space, READ_SIZE) : -1;

		if (got <= 0)
			return error_set(err, "the replies ended early");
		reply->len += (size_t)got;
	}
	return 0;
}

int main(int argc, char **argv)
{
	AUTO(buf_free) struct buf requests = { 0 }, reply = { 0 };
	uint64_t sent = 0, wanted = 0;
	struct slice rest = { 0 };
	struct endpoint server;
	struct error err;

	if (argc != 6) {
		fputs("usage: bench_exchange SOCKET REQUESTS END WANTED MILLISECONDS\n", stderr);
		return 2;
	}
	measure_check(endpoint_parse(argv[1], &server, &err), &err);
	measure_check(env_read_file(env_system(), argv[2], &requests, &err), &err);

	int fd = endpoint_connect(&server, &err);
	double began = measure_now(), deadline = began + strtod(argv[5], NULL) / 1000;

	measure_check(fd, &err);
	for (; measure_now() < deadline; sent++) {
		if (!rest.len)
			rest = buf_slice(&requests);

		struct slice request = before_first(rest, '\0');

		rest = slice_skip(rest, request.len + (request.len < rest.len));
		measure_check(exchange(fd, request, slice_of(argv[3]), &reply, &err), &err);
		wanted += strstr(buf_string(&reply), argv[4]) != NULL;
	}
	printf("%" PRIu64 " %f %" PRIu64 "\n", sent, measure_now() - began, wanted);
	return 0;
}
