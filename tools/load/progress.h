/* A progress bar on standard error, if that is a terminal. Without one the bar is NULL, which every call accepts. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/buf.h"

struct progress_state {
	const char *phase;
	uint64_t entries;
	double share; /* of the phase that is done; negative if that is not known */
	uint64_t elapsed;
};

/* Appends the line, in ASCII, no wider than `columns`. */
void progress_format(struct buf *out, const struct progress_state *state, unsigned columns);

struct progress;

/* Shows a phase until progress_end(). `counter`, if not NULL, is watched on its way to `total` entries. */
struct progress *progress_begin(const char *phase, const _Atomic uint64_t *counter, uint64_t total);
void progress_set(struct progress *progress, uint64_t entries, double share);
/* Prints a message on a line of its own, as cli_say() does. */
void progress_say(struct progress *progress, const char *message);
/* Draws the last state, and wipes the bar. */
void progress_end(struct progress **progress);
