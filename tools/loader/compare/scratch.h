/* A temporary folder that is removed even if the command is interrupted. */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "base/env.h"

struct scratch {
	char path[PATH_MAX];
	sigset_t awaited, mask_before;
	pthread_t watcher;
};

/* Makes it in $TMPDIR or /tmp. No other thread may be running that takes signals. */
int scratch_create(struct scratch *scratch, struct error *err);
int scratch_remove(struct scratch *scratch, struct error *err);
