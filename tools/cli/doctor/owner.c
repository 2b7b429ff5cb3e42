#include <fts.h>
#include <pwd.h>
#include <sys/stat.h>

#include "base/user.h"
#include "tools/cli/doctor/doctor.h"

/* Finds a file or folder that is not the owner's, following no link. */
static bool find_stray(const char *dir, uid_t owner, char path_r[PATH_MAX])
{
	FTS *walk = fts_open((char *[]){ (char *)dir, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	bool found = false;

	for (const FTSENT *item; walk && !found && (item = fts_read(walk));) {
		found = (item->fts_info == FTS_F || item->fts_info == FTS_D) && item->fts_statp->st_uid != owner;
		slice_copy(slice_of(item->fts_path), path_r, PATH_MAX);
	}
	if (walk)
		fts_close(walk);
	return found;
}

void doctor_check_owner(struct doctor *doctor)
{
	const char *dir = doctor->cli->admin.dir, *user = doctor->cli->admin.config->user;
	char stray[PATH_MAX];
	struct stat status;

	doctor->topic = "state";
	if (stat(dir, &status) < 0) {
		doctor_report(doctor, HEALTH_PROBLEM, "%s: %s; create it with: install -d -m 750 -o %s %s", dir,
			      strerror(errno), user ? user : "bloomgate", dir);
		return;
	}

	struct user_name owner = user_name(status.st_uid);
	const struct passwd *daemon = user ? getpwnam(user) : NULL;

	if (user && !daemon)
		doctor_report(doctor, HEALTH_PROBLEM, "there is no user %s; create it, or change [milter] user", user);
	else if (daemon && daemon->pw_uid != status.st_uid)
		doctor_report(doctor, HEALTH_PROBLEM,
			      "%s belongs to %s, but the daemon runs as %s; run: chown -R %s: %s", dir, owner.text,
			      user, user, dir);
	else if (find_stray(dir, status.st_uid, stray))
		doctor_report(doctor, HEALTH_PROBLEM,
			      "%s does not belong to %s, as its folder does; run: chown -R %s: %s", stray, owner.text,
			      owner.text, dir);
	else if (status.st_mode & S_IWOTH)
		doctor_report(doctor, HEALTH_PROBLEM, "anyone can write to %s; run: chmod 750 %s", dir, dir);
	else if (status.st_uid == 0)
		doctor_report(doctor, HEALTH_WARNING,
			      "%s belongs to root, so the daemon must run as root; give it to a user of its own, and "
			      "set [milter] user",
			      dir);
	else
		doctor_report(doctor, HEALTH_OK, "%s and all in it belong to %s", dir, owner.text);
}
