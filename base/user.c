#include "base/user.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static bool find_name(uid_t uid, struct user_name *name_r)
{
	struct passwd record, *found = NULL;
	char strings[4096];

	if (getpwuid_r(uid, &record, strings, sizeof(strings), &found) != 0 || !found)
		return false;
	snprintf(name_r->text, sizeof(name_r->text), "%s", record.pw_name);
	return true;
}

struct user_name user_name(uid_t uid)
{
	struct user_name name;

	if (!find_name(uid, &name))
		snprintf(name.text, sizeof(name.text), "uid %u", (unsigned)uid);
	return name;
}

int user_become(uid_t uid, gid_t gid, struct error *err)
{
	struct user_name name;

	if ((find_name(uid, &name) ? initgroups(name.text, gid) : setgroups(1, &gid)) < 0 ||
	    setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0) {
		int code = errno;

		return error_sys(err, code, "cannot become the user %s", user_name(uid).text);
	}
	return 0;
}

unsigned long raise_file_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);

	struct rlimit raised = { limit.rlim_max, limit.rlim_max };

	return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

/* Read-only, so that output to one still fails. */
int occupy_standard_descriptors(struct error *err)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
			return error_sys(err, errno, "cannot open /dev/null");
	return 0;
}
