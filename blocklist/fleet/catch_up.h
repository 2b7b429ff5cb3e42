/*
 * Offering the server every listing that this host has, and taking every one that the server has, a page at a time.
 *
 * A host that was away while the others purged a `forget` still has what was forgotten. It cannot tell that from a
 * listing that the server has lost, so it asks a host that is in step: see docs/fleet.md.
 */
#pragma once

#include "blocklist/fleet/member.h"
#include "blocklist/fleet/redis.h"

enum catch_up_phase {
	CATCH_UP_NONE,
	CATCH_UP_OFFERING,
	CATCH_UP_TAKING,
	CATCH_UP_WAITING, /* it kept its old listings back, and follows the stream until another host is there */
};

/* { 0 } is none. */
struct catch_up {
	enum catch_up_phase phase;
	struct buf next_key;
	struct place cursor;

	/* A listing is in doubt if the fleet had it, and it is older than `doubt_before`. */
	uint64_t synced_at, doubt_before;
	bool alone; /* so those are kept back, and not checked against the server */
	uint64_t deleted;
};

void catch_up_free(struct catch_up *catch_up);

/* `synced_at` is when the host was last in step through this server, or 0. */
int catch_up_start(struct catch_up *catch_up, struct member *member, uint64_t synced_at, struct error *err);
int catch_up_step(struct catch_up *catch_up, struct member *member, struct error *err);
/* Whether it waits for another host, and the cards show one. It should then be started again. */
bool catch_up_can_go_on(const struct catch_up *catch_up, struct member *member, const json_t *cards);

static inline bool catch_up_is_running(const struct catch_up *catch_up)
{
	return catch_up->phase == CATCH_UP_OFFERING || catch_up->phase == CATCH_UP_TAKING;
}
