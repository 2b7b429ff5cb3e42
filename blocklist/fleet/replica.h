/*
 * The rounds in which a host gives its listings to the server and takes the others'. Each is short, and does a step
 * of a catch-up or a prune only after the new changes, so that those never wait for one.
 */
#pragma once

#include "blocklist/fleet/catch_up.h"
#include "blocklist/fleet/member.h"
#include "blocklist/fleet/prune.h"
#include "blocklist/fleet/publisher.h"

struct replica {
	struct member member;
	uint64_t server; /* a checksum of its address */
	uint64_t published, catch_ups;

	/* These last as long as the connection. */
	struct place place, fresh_place;
	struct publisher publisher;
	struct catch_up catch_up;
	struct prune prune;
	bool exchanged; /* the shared records */
	uint64_t synced_at, published_by_then;
};

/* Returns 1 if the host is then in step, 0 if another round is due, -1 on error. */
int replica_round(struct replica *replica, struct error *err);
/*
 * Once a heartbeat: starts what has come due. `intact` is what redis_post_card() gave, and `known` what hosts_known()
 * did. Returns 1 if a round is then due, 0 if not, -1 on error.
 */
int replica_review(struct replica *replica, int intact, const json_t *cards, const json_t *known, struct error *err);
/* Closes the link, and gives up what was under way. */
void replica_close(struct replica *replica);
