/* Starting threads and waiting with a limit. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* The thread has every signal blocked. Its name, of at most 15 bytes, shows in top and gdb. */
int thread_start(pthread_t *thread_r, const char *name, void *(*run)(void *), void *argument, struct error *err);

/* A condition whose timed waits ignore steps of the wall clock. */
void condition_init(pthread_cond_t *condition);
/* False if that many microseconds passed with no signal. */
bool condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t limit);

void thread_sleep(uint64_t duration);
