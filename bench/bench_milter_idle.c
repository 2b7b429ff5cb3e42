/*
 * bench_milter_idle SOCKET STEPS
 * A milter that negotiates those protocol flags, and accepts each message as early as bloomgate-milter could.
 * It is linked with the daemon's overrides.
 */
#include <libmilter/mfapi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/thread.h"

/* libmilter hands its callbacks no context. */
static unsigned long wanted_steps;

static sfsistat on_negotiate(SMFICTX *context, unsigned long actions, unsigned long steps, unsigned long unused,
			     unsigned long also_unused, unsigned long *actions_r, unsigned long *steps_r,
			     unsigned long *unused_r, unsigned long *also_unused_r)
{
	*actions_r = 0;
	*steps_r = steps & wanted_steps;
	*unused_r = *also_unused_r = 0;
	return SMFIS_CONTINUE;
}

static sfsistat on_connect(SMFICTX *context, char *name, struct sockaddr *address)
{
	return SMFIS_NOREPLY;
}

static sfsistat on_mail(SMFICTX *context, char **arguments)
{
	return SMFIS_ACCEPT;
}

static void *serve(void *unused)
{
	smfi_main();
	return NULL;
}

int main(int argc, char **argv)
{
	struct smfiDesc description = {
		.xxfi_name = "idle",
		.xxfi_version = SMFI_VERSION,
		.xxfi_negotiate = on_negotiate,
		.xxfi_connect = on_connect,
		.xxfi_envfrom = on_mail,
	};
	pthread_t thread;
	struct error err;

	if (argc != 3) {
		fputs("usage: bench_milter_idle SOCKET STEPS\n", stderr);
		return 2;
	}
	wanted_steps = strtoul(argv[2], NULL, 10);
	umask(0);
	if (smfi_register(description) != MI_SUCCESS || smfi_setconn(argv[1]) != MI_SUCCESS)
		return 2;
	/* The overrides keep signals from libmilter, so this thread stays to take them. */
	if (thread_start(&thread, "milter", serve, NULL, &err) < 0)
		return 2;
	pthread_join(thread, NULL);
	return 2;
}
