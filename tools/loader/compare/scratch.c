#include "tools/loader/compare/scratch.h"

#include <stdlib.h>

#include "base/io.h"
#include "base/thread.h"

/* Tells the watcher that the work is over. */
#define DISMISSAL SIGUSR1
/* The work goes on while the watcher empties the folder, and may add a file to it. */
#define REMOVAL_TRIES 100

static void *watch(void *argument)
{
	struct scratch *scratch = argument;
	struct error err;
	int number;

	if (sigwait(&scratch->awaited, &number) != 0 || number == DISMISSAL)
		return NULL;
	for (int tries = 0; tries < REMOVAL_TRIES && env_remove(env_system(), scratch->path, &err) < 0; tries++)
		;
	pthread_sigmask(SIG_UNBLOCK, &scratch->awaited, NULL);
	raise(number);
	return NULL;
}

static int make_folder(char path_r[PATH_MAX], struct error *err)
{
	const char *parent = io_scratch_folder();

	if (path_format(path_r, err, "%s/bloomgate-compare-XXXXXX", parent) < 0)
		return -1;
	if (mkdtemp(path_r))
		return 0;
	error_fill_sys(err, errno, "cannot make a scratch folder in %s", parent);
	return error_hint(err, "set TMPDIR to a folder that you can write");
}

int scratch_create(struct scratch *scratch, struct error *err)
{
	struct error ignored;

	signals_to_end(&scratch->awaited);
	pthread_sigmask(SIG_BLOCK, &scratch->awaited, &scratch->mask_before);
	sigaddset(&scratch->awaited, DISMISSAL);
	if (make_folder(scratch->path, err) == 0) {
		if (thread_start(&scratch->watcher, "scratch", watch, scratch, err) == 0)
			return 0;
		env_remove(env_system(), scratch->path, &ignored);
	}
	pthread_sigmask(SIG_SETMASK, &scratch->mask_before, NULL);
	return -1;
}

int scratch_remove(struct scratch *scratch, struct error *err)
{
	pthread_kill(scratch->watcher, DISMISSAL);
	pthread_join(scratch->watcher, NULL);

	int result = env_remove(env_system(), scratch->path, err);

	pthread_sigmask(SIG_SETMASK, &scratch->mask_before, NULL);
	return result;
}
