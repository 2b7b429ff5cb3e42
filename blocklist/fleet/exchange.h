/*
 * The rounds in which a host gives its listings to the server and takes the others'. Each is short, and does a step
 * of a catch-up or a sweep only after the new changes, so that those never wait for one.
 */
#pragma once

#include "blocklist/fleet/arrivals.h"
#include "blocklist/fleet/catch_up.h"
#include "blocklist/fleet/outbox.h"
#include "blocklist/fleet/sweep.h"

struct exchange {
	struct db *db;
	struct link link;
	uint64_t server; /* a checksum of its address */
	struct arrival_counts counts;
	uint64_t published, catch_ups;

	/* These last as long as the connection. */
	struct place place, fresh_place;
	struct outbox outbox;
	struct catch_up catch_up;
	struct sweep sweep;
	uint64_t synced_at, published_by_then;
};

/* Returns 1 if the host is then in step, 0 if another round is due, -1 on error. */
int exchange_round(struct exchange *exchange, struct error *err);
/*
 * Once a heartbeat: starts what has come due. `intact` is whether the server still has the newest listings. Returns 1
 * if a round is then due, 0 if not, -1 on error.
 */
int exchange_review(struct exchange *exchange, bool intact, const json_t *cards, struct error *err);
/* Closes the link, and gives up what was under way. */
void exchange_close(struct exchange *exchange);
