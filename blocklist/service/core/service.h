/* What requests and protocols work with. A command has only the db. */
#pragma once

#include "base/json.h"
#include "base/units.h"
#include "blocklist/state/db.h"

struct service {
	struct db *db;

	/* From service_start(). */
	uint64_t started_at; /* on the monotonic clock */
	struct counters *counters;
	struct audit_writer *audit;
	struct hits *hits;
	struct timekeeper *timekeeper;
	struct fleet *fleet;
	struct periodic *eraser;
	struct prover *prover;
	struct triggers *triggers;

	/* What only the daemon can do. They are given `daemon`, which is NULL in a command. */
	int (*reload)(void *daemon, json_t *warnings, struct error *err);
	uint64_t (*log_dropped)(void *daemon);
	void *daemon;
	struct dns_counts *dns; /* what its zones have answered */
};
