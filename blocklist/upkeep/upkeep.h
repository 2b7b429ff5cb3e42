/* The daemon's thread that watches the clock, mends what a wrong one has dated, and purges once a day. */
#pragma once

#include "blocklist/upkeep/clock_watch.h"

struct upkeep;

/* On failure too, it must be stopped. */
int upkeep_start(struct db *db, struct upkeep **upkeep_r, struct error *err);
/* Prompt after store_interrupt(). */
void upkeep_stop(struct upkeep **upkeep);
struct clock_watch *upkeep_clock(struct upkeep *upkeep);
