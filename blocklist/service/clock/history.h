/*
 * What the daemon concludes from the jumps that the store sees in the clock: it logs them, remembers them through a
 * restart, and tells when a clock that was ahead has been set right. Safe from many threads.
 */
#pragma once

#include <pthread.h>

#include "base/units.h"
#include "blocklist/state/retention.h"

struct clock_report {
	struct clock_jump jump; /* the last, if that was within a day; downtime counts only if it was over a day */
	bool while_down; /* so it may have been no jump */
	int64_t ahead_of_server; /* 0 within the tolerance */
	bool agrees_with_server;
};

struct clock_history {
	struct db *db;
	pthread_mutex_t mutex; /* never held across I/O */
	/* These are saved. */
	uint64_t latest; /* that the clock has shown, but for a time that is known to have been wrong */
	struct clock_jump gap; /* the last long step forwards, which is wrong if the clock ever comes back into it */

	uint64_t last_use; /* before the daemon started */
	uint64_t jumps, monotonic; /* at the last look */
	uint64_t saved_at, jumped_at; /* on the monotonic clock */
	struct clock_report report;
};

enum clock_state {
	CLOCK_STEADY,
	CLOCK_SET_RIGHT, /* just now; what is dated ahead of it was dated wrongly */
	CLOCK_BEHIND, /* it shows a time that has passed, so nothing is to be concluded from it */
};

void clock_history_init(struct clock_history *history, struct db *db);
/*
 * From one thread, every moment. It logs what it sees. `wrong_r` is set, where that is known, to the jump that has been
 * undone, and else to the last time that the clock showed before the look.
 */
enum clock_state clock_history_look(struct clock_history *history, struct clock_jump *wrong_r);
/* From that thread, at the end. */
void clock_history_save(struct clock_history *history);
/* Tells it what this clock and that of the fleet's server showed at one moment. */
void clock_history_compare(struct clock_history *history, uint64_t own, uint64_t theirs);
struct clock_report clock_history_report(struct clock_history *history);
