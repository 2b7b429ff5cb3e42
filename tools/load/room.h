/* Whether a load fits on the disk. */
#pragma once

#include <stdint.h>

struct room {
	uint64_t free; /* before the load wrote anything */
	uint64_t previous; /* what giving up the previous version would add */
};

enum room_answer { ROOM_ENOUGH, ROOM_WITH_PREVIOUS, ROOM_LACKING };

/* The most that building a run takes, its spill files included. */
uint64_t room_needed(uint64_t keys, uint64_t text_bytes, double rate);

/* A forecast can stop a load early, but only a real need costs the previous version. */
enum room_answer room_ask(const struct room *room, uint64_t needed, uint64_t foreseen);
