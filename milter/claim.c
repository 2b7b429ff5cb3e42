#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "base/user.h"
#include "blocklist/config/identity.h"
#include "milter/daemon.h"

#define STORE_WAIT_MAX MINUTE
#define CONTROL_MODE 0660

static int open_listener(struct daemon *daemon, enum socket_id id, const struct endpoint *endpoint,
			 const struct listener_access *access, struct error *err)
{
	if (listener_open(endpoint, access, &daemon->listeners[id], err) == 0)
		return 0;
	if (err->code == EADDRINUSE)
		return error_hint(err, "stop the daemon that is already running there, or change `%s` in [%s]",
				  protocols[id].key, protocols[id].section);
	return error_hint(err, "mend that, or change `%s` in [%s]", protocols[id].key, protocols[id].section);
}

static int open_control(struct daemon *daemon, uid_t uid, gid_t gid, struct error *err)
{
	struct endpoint endpoint = { .kind = ENDPOINT_UNIX };
	char path[PATH_MAX];

	if (config_control_path(daemon->first_config, daemon->dir, path, err) < 0)
		return -1;
	/* A path that is cut here is still too long for a socket, and is refused as that. */
	slice_copy(slice_of(path), endpoint.name, sizeof(endpoint.name));
	return open_listener(daemon, SOCKET_CONTROL, &endpoint, &(struct listener_access){ CONTROL_MODE, uid, gid },
			     err);
}

/* Those that may lie where only root can put them. */
static int open_configured_sockets(struct daemon *daemon, const struct identity *identity, struct error *err)
{
	const struct config *config = daemon->first_config;
	uid_t uid = identity->changes ? identity->uid : (uid_t)-1;
	struct listener_access access = { config->socket_mode, uid, identity->socket_gid };

	for (enum socket_id id = 0; id < SOCKETS; id++)
		if (socket_endpoint(config, id) &&
		    open_listener(daemon, id, socket_endpoint(config, id), &access, err) < 0)
			return -1;
	if (config->control_socket)
		return open_control(daemon, uid, identity->changes ? identity->gid : (gid_t)-1, err);
	return 0;
}

/* Its parent is usually root's. If this fails, the user's own attempt says why. */
static void make_state_directory(const char *dir, const struct identity *identity)
{
	int fd = mkdir(dir, 0750) == 0 ? open(dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;

	if (fd < 0)
		return;
	if (fchown(fd, identity->uid, identity->gid) < 0)
		rmdir(dir);
	close(fd);
}

static int lock_out_other_daemons(struct daemon *daemon, struct error *err)
{
	char path[PATH_MAX];

	if (path_format(path, err, "%s/daemon.lock", daemon->dir) < 0)
		return -1;
	if (env_make_dir(env_system(), daemon->dir, err) < 0 ||
	    file_open(env_system(), path, OPEN_LOCK, &daemon->lock, err) < 0)
		return error_hint(err,
				  "give the daemon's user (uid %u) a state directory that it can write, or use --dir",
				  (unsigned)geteuid());
	if (file_lock(daemon->lock, err) == 0)
		return 0;
	if (err->code != EWOULDBLOCK)
		return -1;
	return error_code(err, EWOULDBLOCK,
			  "another bloomgate-milter is already running on %s; stop it first, or use --dir",
			  daemon->dir);
}

static bool asked_to_stop_within(uint64_t duration)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	return sigtimedwait(&signals, NULL, &(struct timespec){ .tv_nsec = (long)duration * 1000 }) > 0;
}

static int open_db(struct daemon *daemon, struct error *err)
{
	struct env *env = env_system();
	uint64_t deadline = env_monotonic(env) + STORE_WAIT_MAX;

	for (bool first = true;; first = false) {
		if (db_open(env, daemon->dir, daemon->first_config, DB_SERVE, &daemon->db, err) == 0)
			return 1;
		if (err->code != EWOULDBLOCK)
			return -1;
		if (env_monotonic(env) > deadline)
			return error_hint(err, "start again when the bloomgate command that holds it has finished");
		if (first)
			log_info("waiting", "a command is changing %s", daemon->dir);
		if (asked_to_stop_within(5 * MILLISECOND))
			return 0;
	}
}

int daemon_claim(struct daemon *daemon, struct error *err)
{
	struct identity identity;

	if (config_read(config_choose_path(daemon->config_option), &daemon->first_config, err) < 0 ||
	    identity_choose(daemon->first_config, daemon->dir, &identity, err) < 0)
		return -1;

	/* Root must not follow a link that the daemon's user made, so it opens nothing in the state directory. */
	if (identity.changes) {
		make_state_directory(daemon->dir, &identity);
		if (open_configured_sockets(daemon, &identity, err) < 0 ||
		    user_become(identity.uid, identity.gid, err) < 0 || lock_out_other_daemons(daemon, err) < 0)
			return -1;
	} else if (lock_out_other_daemons(daemon, err) < 0 || open_configured_sockets(daemon, &identity, err) < 0) {
		return -1;
	}

	int opened = open_db(daemon, err);
	if (opened > 0 && !daemon->first_config->control_socket && open_control(daemon, (uid_t)-1, (gid_t)-1, err) < 0)
		return -1;
	return opened;
}

void daemon_release(struct daemon *daemon)
{
	db_close(&daemon->db);
	/* libmilter may be polling the milter's descriptor until the process ends. */
	listener_withdraw(&daemon->listeners[SOCKET_MILTER]);
	for (size_t id = SOCKET_MILTER + 1; id < SOCKETS; id++)
		listener_close(&daemon->listeners[id]);
	file_close(&daemon->lock);
	config_release(&daemon->first_config);
}
