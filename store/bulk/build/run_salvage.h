/* Saving what can be read of a damaged run. */
#pragma once

#include "store/bulk/run.h"

struct run_salvage {
	uint64_t lost_keys;
	bool unknown; /* its contents could not be read, so there is no telling how many keys it had */
	uint64_t disk_bytes; /* of the new run */
};

/* A run for nothing but cursors that pass damage, whatever is left of it. On failure too, it must be released. */
int run_open_damaged(struct env *env, const char *from, bool mends_blocks, struct run **run_r, struct error *err);

/* Writes its keys as a new and synced run with filters of that rate. If `to` is NULL, it only counts. */
int run_salvage(struct env *env, const struct run *run, const char *to, double rate, struct run_salvage *salvage_r,
		struct error *err);
