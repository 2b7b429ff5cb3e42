#include "base/thread.h"

#include <signal.h>
#include <time.h>

#include "base/slice.h"
#include "base/units.h"

int thread_start(pthread_t *thread_r, const char *name, void *(*run)(void *), void *argument, struct error *err)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int code = pthread_create(thread_r, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (code)
		return error_sys(err, code, "cannot start the %s thread", name);
	pthread_setname_np(*thread_r, name);
	return 0;
}

static struct timespec deadline_after(uint64_t duration)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	duration += (uint64_t)now.tv_nsec / 1000;
	return (struct timespec){ now.tv_sec + (time_t)(duration / SECOND), (long)(duration % SECOND * 1000) };
}

bool condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t limit)
{
	struct timespec deadline = deadline_after(limit);

	if (limit == UINT64_MAX)
		return pthread_cond_wait(condition, mutex) == 0;
	return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline) == 0;
}

void thread_sleep(uint64_t duration)
{
	struct timespec left = { (time_t)(duration / SECOND), (long)(duration % SECOND * 1000) };

	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		;
}

void signals_to_end(sigset_t *set_r)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGTERM };
	struct sigaction action;

	sigemptyset(set_r);
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(set_r, endings[i]);
}
