/* Taking off the server, a page at a time, the listings that are over, were erased or dropped, or were dated by a wrong
 * clock. */
#pragma once

#include "blocklist/fleet/member.h"

/* { 0 } is none. */
struct prune {
	bool running;
	enum prune_kind kind; /* the most thorough that was asked for */
	struct batch done; /* deletes the requests */
	struct place cursor;
	uint64_t over_before;
	struct erasures erasures;
	json_t *drops; /* as cards_common_drops() last gave them */
	bool found_over, must_cut;
};

void prune_free(struct prune *prune);

/* Starts one if prune_request() has asked for it, or the cards show a new list that all have dropped. Returns 1 if one
 * is running, 0 if not, -1 on error. */
int prune_start(struct prune *prune, struct member *member, const json_t *cards, struct error *err);
int prune_step(struct prune *prune, struct member *member, struct error *err);
