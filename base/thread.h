/* Starting threads and waiting with a limit. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* The thread has every signal blocked. Its name, of at most 15 bytes, shows in top and gdb. */
int thread_start(pthread_t *thread_r, const char *name, void *(*run)(void *), void *argument, struct error *err);

/* False if that many microseconds passed with no signal, whatever the wall clock did. UINT64_MAX is no limit. */
bool condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t limit);

void thread_sleep(uint64_t duration);

/* SIGHUP, SIGINT and SIGTERM, but for any that is ignored, as under nohup. */
void signals_to_end(sigset_t *set_r);
