/* The daemon's thread that watches the clock, mends what a wrong one has dated, and purges once a day. */
#pragma once

#include "blocklist/service/clock/history.h"

struct timekeeper;

/* On failure too, it must be stopped. */
int timekeeper_start(struct db *db, struct timekeeper **timekeeper_r, struct error *err);
/* Prompt after store_interrupt(). */
void timekeeper_stop(struct timekeeper **timekeeper);
struct clock_history *timekeeper_clock(struct timekeeper *timekeeper);
