/* Whether a load fits on the disk. */
#pragma once

#include <stdint.h>

struct disk_space {
	uint64_t free; /* before the load wrote anything */
	uint64_t previous; /* what giving up the previous version would add */
};

enum space_answer { SPACE_ENOUGH, SPACE_WITH_PREVIOUS, SPACE_LACKING };

/* The most that building a run takes, its spill files included. */
uint64_t space_needed(uint64_t keys, uint64_t text_bytes, double rate);

/* A forecast can stop a load early, but only a real need costs the previous version. */
enum space_answer space_ask(const struct disk_space *space, uint64_t needed, uint64_t foreseen);
