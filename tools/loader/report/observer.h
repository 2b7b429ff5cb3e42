/* How a load tells of its work, since it prints nothing itself. */
#pragma once

#include <stdatomic.h>

#include "tools/loader/report/skips.h"

struct observer {
	/* Ends the phase before, and zeroes the figures. NULL begins no other. */
	void (*begin)(struct observer *observer, const char *phase);
	void (*say)(struct observer *observer, const char *format, ...) PRINTF_LIKE(2, 3);
	void (*show_skips)(struct observer *observer, const struct skips *skips);
	/* The phase has come to `done` of `total`, which is 0 if it is not known. With no `done`, `entries` count. */
	_Atomic uint64_t entries, done, total;
};
