#include "blocklist/config/identity.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

/* These run before any other thread asks for a user or a group. */
static int find_user(const char *name, struct identity *identity, struct error *err)
{
	const struct passwd *user = getpwnam(name);

	if (!user)
		return error_set(err, "there is no user named %s; create it, or change `user` in [milter]", name);
	identity->uid = user->pw_uid;
	identity->gid = user->pw_gid;
	return 0;
}

static int find_socket_group(const char *name, struct identity *identity, struct error *err)
{
	const struct group *group = getgrnam(name);

	if (!group)
		return error_set(err, "there is no group named %s; create it, or change `socket-group` in [milter]",
				 name);
	identity->socket_gid = group->gr_gid;
	return 0;
}

int identity_choose(const struct config *config, const char *dir, struct identity *identity_r, struct error *err)
{
	struct stat status;

	*identity_r = (struct identity){ .uid = geteuid(), .gid = getegid() };
	if (geteuid() == 0 && config->user) {
		if (find_user(config->user, identity_r, err) < 0)
			return -1;
	} else if (geteuid() == 0 && stat(dir, &status) == 0 && status.st_uid != 0) {
		identity_r->uid = status.st_uid;
		identity_r->gid = status.st_gid;
	}
	identity_r->changes = identity_r->uid != geteuid();
	identity_r->socket_gid = identity_r->changes ? identity_r->gid : (gid_t)-1;
	return config->socket_group ? find_socket_group(config->socket_group, identity_r, err) : 0;
}
