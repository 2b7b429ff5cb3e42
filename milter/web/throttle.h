/*
 * Slows and logs wrong tokens. Behind a proxy every client has one address, so they are counted together, and a right
 * token is never held up.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>

/* Start with zeros and an initialised lock. */
struct throttle {
	pthread_mutex_t lock;
	uint64_t failures, last_failure, next_line;
};

/* Counts one, and returns how long its refusal should wait. */
uint64_t throttle_failure(struct throttle *throttle, const char *client);
