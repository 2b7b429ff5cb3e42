/* Putting questions to the other hosts, from any thread or from a command. */
#pragma once

#include "blocklist/fleet/fleet.h"
#include "blocklist/state/hosts.h"

/* One that has not reported for so long is not asked. */
#define HOST_SILENCE_MAX (10 * SECOND)

struct survey_host {
	uint64_t id;
	const char *name;
	bool missing; /* it is silent or has not answered, and is asked no more */
	bool awaited;
	json_t *answer; /* to the last question, or NULL */
};

/* { 0 } can be closed. */
struct survey {
	struct survey_host *hosts; /* this one is the first */
	size_t count;
	json_t *cards; /* of those hosts, as hosts_known() gives them */
	/* Its text is empty unless the server has failed, after which every other host is missing. */
	struct error failure;

	struct fleet *fleet;
	struct fleet_url url;
	struct line *line; /* NULL without a server */
	uint64_t deadline;
};

/* `fleet` is NULL in a command. It succeeds without a fleet or a server too. On failure too, it must be closed. */
int survey_open(struct survey *survey, struct db *db, struct fleet *fleet, struct error *err);
void survey_close(struct survey *survey);

/* Sends the question, unless the host is missing. The second waits for all that were asked since it was last called. */
int survey_ask(struct survey *survey, struct survey_host *host, json_t *question, struct error *err);
void survey_wait(struct survey *survey);
/* Counts and logs an answer that cannot be used. Its host, which may be NULL, is then missing. */
void survey_skip(struct survey *survey, struct survey_host *host, const char *cause);
