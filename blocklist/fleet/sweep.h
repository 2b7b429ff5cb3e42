/* Taking off the server, a page at a time, the listings that are over, were erased or were dated by a wrong clock. */
#pragma once

#include "blocklist/fleet/redis.h"

/* { 0 } is none. */
struct sweep {
	bool running;
	enum sweep_kind kind; /* the most thorough that was asked for */
	struct batch done; /* deletes the requests */
	struct place cursor;
	uint64_t over_before;
	json_t *erasures;
	bool found_over, found_erased;
};

void sweep_free(struct sweep *sweep);

/* Starts one if sweep_request() has asked for it. Returns 1 if one is running, 0 if not, -1 on error. */
int sweep_start(struct sweep *sweep, struct db *db, struct link *link, struct error *err);
int sweep_step(struct sweep *sweep, struct db *db, struct link *link, struct error *err);
