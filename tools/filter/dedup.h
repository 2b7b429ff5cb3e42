/* Copies each line from one descriptor to another the first time that it is seen. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct dedup_settings {
	int input, output;
	int stop; /* a descriptor that becomes readable when it is time to stop, or -1 */
	const char *state_path; /* or NULL */
	double rate; /* 0 for the state's own, or else the default */
	uint64_t save_every; /* how long a line may go unsaved */
};

/* The saved state never holds a line that was not written, so a failure repeats lines and loses none. */
int dedup_run(const struct dedup_settings *settings, struct error *err);
