/* Shows what a load tells, on standard error: its messages, and a progress bar if that is a terminal. */
#pragma once

#include <pthread.h>

#include "base/periodic.h"
#include "tools/loader/report/observer.h"

struct progress_state {
	const char *phase;
	uint64_t entries;
	double share; /* of the phase that is done; negative if that is not known */
	uint64_t elapsed;
};

/* Appends the line, in ASCII, no wider than `columns`. */
void progress_format(struct buf *out, const struct progress_state *state, unsigned columns);

struct progress {
	struct observer observer;
	pthread_mutex_t mutex; /* over the terminal */
	const char *phase; /* NULL while there is no bar */
	uint64_t began;
	struct periodic *drawing;
};

struct progress progress_make(void);
