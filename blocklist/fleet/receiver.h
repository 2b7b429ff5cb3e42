/* Whom the fleet tells what has arrived. The calls come from the fleet's thread, but for `answer`. */
#pragma once

#include "blocklist/state/erasures.h"

struct arrival_counts {
	uint64_t applied;
	uint64_t unenforced; /* of those applied: made for another kind of list than this host's */
	uint64_t skipped; /* malformed, invalid or from a newer release */
	uint64_t held;
};

struct fleet_receiver {
	/*
	 * Applies those of the encoded listings and shared records that supersede this host's, and saves the place, if
	 * that is not NULL, in the same batch. A bad record is counted and logged; only a failure of this host is an
	 * error.
	 */
	int (*records)(struct db *db, const struct slice *records, size_t count, const struct place *place,
		       struct arrival_counts *counts, struct error *err);
	/* Once a second, with or without the server, for the records that were held until their time. */
	int (*release_held)(struct db *db, struct arrival_counts *counts, struct error *err);
	/* Those that are new to this host. */
	int (*erasures)(struct db *db, const struct erasures *erasures, struct error *err);
	/* Before all shared records are offered: makes those that are lacking. */
	int (*prepare)(struct db *db, struct error *err);
	/* From many threads. EPROTO means that the question is malformed. */
	int (*answer)(void *context, json_t *question, json_t **answer_r, struct error *err);
	/* What this host's clock and the server's showed at one moment. */
	void (*clocks)(void *context, uint64_t own, uint64_t theirs);
	void *context;
};
