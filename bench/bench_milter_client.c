/*
 * bench_milter_client SOCKET SENDERS CONNECTIONS MILLISECONDS [LOGIN]
 * Sends messages from the senders in the file, one at a time on each connection. Prints transactions a second, their
 * 99th percentile in seconds, and the share that was refused.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/env.h"
#include "base/thread.h"
#include "bench/common/measure.h"
#include "tools/cli/try/mta.h"

struct connection {
	pthread_t thread;
	struct mta *mta;
	const struct buf *senders; /* each ends in a NUL */
	size_t at;
	double deadline;
	double *times;
	size_t count, capacity, refused;
};

static void *send_until_deadline(void *argument)
{
	static const char *const recipients[] = { "bob@example.org" };
	struct connection *connection = argument;
	struct mta_mail mail = { .recipients = recipients, .recipient_count = 1 };
	enum mta_outcome outcome;
	struct error err;

	for (double now = measure_now(); now < connection->deadline;) {
		double began = now;

		connection->at += strlen(connection->senders->data + connection->at) + 1;
		connection->at %= connection->senders->len;
		mail.sender = connection->senders->data + connection->at;
		measure_check(mta_send(connection->mta, &mail, &outcome, &err), &err);
		now = measure_now();
		measure_check(array_reserve(&connection->times, &connection->capacity, connection->count + 1,
					    sizeof(double), &err),
			      &err);
		connection->times[connection->count++] = now - began;
		connection->refused += outcome != MTA_DELIVERED;
	}
	return NULL;
}

static void report(struct connection *connections, size_t count, double began)
{
	struct buf times = { 0 };
	size_t refused = 0;
	struct error err;

	for (size_t i = 0; i < count; i++)
		pthread_join(connections[i].thread, NULL);

	double elapsed = measure_now() - began;
	for (size_t i = 0; i < count; i++) {
		buf_append(&times, connections[i].times, connections[i].count * sizeof(double));
		refused += connections[i].refused;
		mta_close(&connections[i].mta);
		free(connections[i].times);
	}
	measure_check(buf_check(&times, &err), &err);

	size_t total = times.len / sizeof(double);
	printf("%f %f %f\n", (double)total / elapsed, measure_percentile((void *)times.data, total, 0.99),
	       (double)refused / (double)total);
	buf_free(&times);
}

int main(int argc, char **argv)
{
	struct buf senders = { 0 };
	struct endpoint milter;
	struct error err;

	size_t count = argc == 5 || argc == 6 ? strtoul(argv[3], NULL, 10) : 0;
	struct connection *connections = count ? calloc(count, sizeof(*connections)) : NULL;
	if (!connections) {
		fputs("usage: bench_milter_client SOCKET SENDERS CONNECTIONS MILLISECONDS [LOGIN]\n", stderr);
		return 2;
	}
	measure_check(endpoint_parse(argv[1], &milter, &err), &err);
	measure_check(env_read_file(env_system(), argv[2], &senders, &err), &err);
	for (size_t i = 0; i < senders.len; i++)
		if (senders.data[i] == '\n')
			senders.data[i] = '\0';
	for (size_t i = 0; i < count; i++)
		measure_check(mta_open(&milter, &(struct envelope){ slice_of("192.0.2.1"), .login = slice_of(argv[5]) },
				       NULL, NULL, &connections[i].mta, &err),
			      &err);

	double began = measure_now();
	for (size_t i = 0; i < count; i++) {
		struct connection *connection = &connections[i];

		connection->senders = &senders;
		connection->at = senders.len / count * i;
		connection->deadline = began + strtod(argv[4], NULL) / 1000;
		measure_check(thread_start(&connection->thread, "mta", send_until_deadline, connection, &err), &err);
	}
	report(connections, count, began);
	free(connections);
	buf_free(&senders);
	return 0;
}
