/*
 * Counts the recent events of each key, in a fixed amount of memory. The counts are exact until more events are recent
 * than it can hold. The oldest are then forgotten early, so a count can be too low, but never too high. For one thread.
 */
#pragma once

#include "base/error.h"
#include "store/common/key128.h"

struct tally;

/* It takes 36 bytes for each event, as they come. */
int tally_create(uint32_t capacity, struct tally **tally_r, struct error *err);
void tally_destroy(struct tally **tally);

/*
 * Adds an event, and returns how many the key has had in less than `period`, this one included. Keys must be evenly
 * spread, as hashes are. `now` must never go back.
 */
uint32_t tally_add(struct tally *tally, struct key128 key, uint64_t now, uint64_t period);
