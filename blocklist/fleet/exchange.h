/* The rounds in which a host gives its listings to the server and takes the others'. */
#pragma once

#include "blocklist/fleet/arrivals.h"
#include "blocklist/fleet/redis.h"

struct exchange {
	struct db *db;
	struct link link;
	struct place place;
	struct arrival_counts counts;
	uint64_t published, catch_ups;
};

/*
 * Publishes some of the outbox and applies the stream to its end, first catching up in full if the host has no place
 * in it. Returns 1 if the host is then in step, 0 if another round is due, -1 on error.
 */
int exchange_round(struct exchange *exchange, struct error *err);

/* Offers the server every listing that this host has, and takes every one that the server has. */
int exchange_catch_up(struct exchange *exchange, struct error *err);
