/* A thread that runs one task again and again. Safe from many threads. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define PERIODIC_WHEN_WOKEN UINT64_MAX

/* Returns the microseconds until it is next due, or PERIODIC_WHEN_WOKEN. */
typedef uint64_t periodic_task(void *context);

struct periodic;

/* The task is due at once. */
int periodic_start(const char *name, periodic_task *task, void *context, struct periodic **periodic_r,
		   struct error *err);
/* Waits for the task if it is running. */
void periodic_stop(struct periodic **periodic);
/* Makes it due now, or as soon as the present run ends. */
void periodic_wake(struct periodic *periodic);
