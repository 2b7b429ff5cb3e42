/* Power cuts, each on a clone, so that the rig's own workload goes on undisturbed. */
#pragma once

#include "tests/store/rigs/rig.h"

/* A clone whose power was cut just now. */
struct rig *crash_clone(struct rig *rig, enum cut cut);

/* After the cut, the store must open and keep its promises. */
void crash_check_one(struct rig *rig, enum cut cut);
/* The same for each kind of cut. Returns how many those are. */
uint64_t crash_check(struct rig *rig);

struct crash_watch {
	struct rig *rig;
	uint64_t cuts;
};

/* Runs crash_check() before each of those calls, until crash_watch_end(), which runs it once more. */
void crash_watch_begin(struct crash_watch *watch_r, struct rig *rig, unsigned calls);
void crash_watch_end(struct crash_watch *watch);
