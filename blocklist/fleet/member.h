/* This host as a member of the fleet: what the stream, a catch-up and a prune all work with. */
#pragma once

#include "blocklist/fleet/receiver.h"
#include "blocklist/fleet/redis.h"

struct member {
	struct db *db;
	struct fleet_receiver receiver;
	struct link link;
	struct arrival_counts counts;
};

/* Hands the page, which may be empty, to the receiver. `place` may be NULL. */
static inline int member_receive(struct member *member, const struct redis_page *page, const struct place *place,
				 struct error *err)
{
	return member->receiver.records(member->db, page->records, page->count, place, &member->counts, err);
}

/* Gives the server this host's erasures, and the receiver those that are new here. */
int member_share_erasures(struct member *member, struct error *err);
