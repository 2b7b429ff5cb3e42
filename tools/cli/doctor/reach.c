#include <arpa/inet.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/user.h"
#include "base/words.h"
#include "tools/cli/doctor/doctor.h"

static bool same_path(const char *a, const char *b)
{
	char first[PATH_MAX], second[PATH_MAX];

	return strcmp(a, b) == 0 || (realpath(a, first) && realpath(b, second) && strcmp(first, second) == 0);
}

bool doctor_is_local(const struct endpoint *endpoint)
{
	struct in_addr address;

	return endpoint->kind != ENDPOINT_INET || is_one_of(slice_of(endpoint->name), "localhost ::1") ||
	       (inet_pton(AF_INET, endpoint->name, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

bool doctor_same_socket(const struct endpoint *named, const struct endpoint *listen)
{
	static const char loopback[] = "localhost 127.0.0.1 ::1";

	if (named->kind != listen->kind || named->kind == ENDPOINT_UNIX)
		return named->kind == listen->kind && same_path(named->name, listen->name);
	return named->port == listen->port &&
	       (is_one_of(slice_of(named->name), listen->name) || is_one_of(slice_of(listen->name), "0.0.0.0 ::") ||
		(is_one_of(slice_of(named->name), loopback) && is_one_of(slice_of(listen->name), loopback)));
}

/* Returns 0 or an errno value. A child tries, since there is no way back from another user. */
static int try_as(const struct passwd *user, const struct endpoint *endpoint)
{
	pid_t child = fork();
	struct error err;
	int status;

	if (child == 0) {
		alarm(10);
		if ((user && user_become(user->pw_uid, user->pw_gid, &err) < 0) || endpoint_connect(endpoint, &err) < 0)
			_exit(err.code ? err.code : EHOSTUNREACH);
		_exit(0);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : ETIMEDOUT;
}

void doctor_check_reach(struct doctor *doctor, const char *what, const struct endpoint *named, const char *user)
{
	const struct passwd *record = user && geteuid() == 0 ? getpwnam(user) : NULL;
	struct endpoint_text socket = endpoint_for_postfix(named);
	struct user_name who = user_name(record ? record->pw_uid : geteuid());
	int code = try_as(record, named);

	if (code == 0)
		doctor_report(doctor, HEALTH_OK, "the user %s reaches %s at %s", who.text, what, socket.text);
	else if (code == EACCES && user && !record)
		doctor_report(doctor, HEALTH_WARNING, "whether %s can reach %s is not known; run doctor with sudo",
			      user, socket.text);
	else if (code == EACCES)
		doctor_report(doctor, HEALTH_PROBLEM,
			      "the user %s may not write to %s; set [milter] socket-group to a group of that "
			      "user, let it enter the socket's folders, and restart the daemon",
			      who.text, socket.text);
	else
		doctor_report(
			doctor, HEALTH_PROBLEM,
			"%s cannot be reached at %s: %s; start the daemon, or restart it if its sockets were changed",
			what, socket.text, strerror(code));
}
