/*
 * The daemon's thread that keeps its listings in step with other hosts'. It follows the db's configuration, and idles
 * while that has no `[fleet] url`. Lookups never wait for it.
 */
#pragma once

#include "blocklist/config/fleet_url.h"
#include "blocklist/fleet/line.h"
#include "blocklist/fleet/member.h"
#include "blocklist/state/retention.h"

struct fleet;

struct fleet_status {
	bool configured, connected;
	uint64_t lag; /* microseconds since the host was last known to be in step; 0 while it is */
	uint64_t outbox, held; /* listings that wait */
	uint64_t published, catch_ups;
	struct arrival_counts arrivals;
};

int fleet_start(struct db *db, const struct fleet_receiver *receiver, struct fleet **fleet_r, struct error *err);
void fleet_stop(struct fleet **fleet);
/* From any thread. It never waits for I/O. */
void fleet_get_status(struct fleet *fleet, struct fleet_status *status_r);
/* Likewise. In a command, which has no fleet, the first is false. The second counts a malformed answer. */
bool fleet_is_in_step(struct fleet *fleet);
void fleet_count_skipped(struct fleet *fleet);
/* Leaves that line, or NULL, for the next survey, and gives the one that was there. */
struct line *fleet_swap_line(struct fleet *fleet, struct line *line);

/* The configured server, with the password from its file if one is named. */
int fleet_find_server(const struct config *config, struct fleet_url *url_r, struct error *err);
