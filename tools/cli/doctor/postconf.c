#include "tools/cli/doctor/postconf.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static bool start_postconf(char *const *argv, int output, pid_t *child_r)
{
	posix_spawn_file_actions_t actions;

	if (posix_spawn_file_actions_init(&actions) != 0)
		return false;

	bool started = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
		       (posix_spawnp(child_r, "postconf", &actions, NULL, argv, environ) == 0 ||
			posix_spawn(child_r, "/usr/sbin/postconf", &actions, NULL, argv, environ) == 0);

	posix_spawn_file_actions_destroy(&actions);
	return started;
}

int postconf_ask(const char *config_dir, const char *flags, const char *name, struct buf *answer)
{
	const char *with_dir[] = { "postconf", "-c", config_dir, flags, name, NULL };
	const char *without[] = { "postconf", flags, name, NULL };
	int ends[2], status = -1;
	char part[4096];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;

	bool started = start_postconf((char *const *)(config_dir ? with_dir : without), ends[1], &child);

	close(ends[1]);
	for (ssize_t got; (got = read(ends[0], part, sizeof(part))) > 0;)
		buf_append(answer, part, (size_t)got);
	close(ends[0]);
	if (answer->len && answer->data[answer->len - 1] == '\n')
		answer->len--;
	if (!started)
		return 0;
	return waitpid(child, &status, 0) == child && status == 0 ? 1 : -1;
}
