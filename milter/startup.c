#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "base/user.h"
#include "blocklist/config/identity.h"
#include "milter/daemon.h"
#include "milter/mail/acceptor.h"

#define STORE_WAIT_MAX MINUTE
#define CONTROL_MODE 0660

static int open_listener(struct daemon *daemon, enum socket_id id, const struct endpoint *endpoint, int type,
			 const struct listener_access *access, struct error *err)
{
	struct listener *listener = type == SOCK_DGRAM ? &daemon->dns_datagrams : &daemon->listeners[id];

	if (inherited_take(&daemon->inherited, endpoint, type, listener) ||
	    listener_open(endpoint, type, access, listener, err) == 0)
		return 0;
	if (err->code == EADDRINUSE && type == SOCK_STREAM && inherited_yield_port(&daemon->inherited, endpoint)) {
		log_warning("socket",
			    "the socket from systemd is in the way of %s, and is given up; set ListenStream= in "
			    "bloomgate.socket to that address, so that a restart defers no mail",
			    endpoint_for_postfix(endpoint).text);
		if (listener_open(endpoint, type, access, listener, err) == 0)
			return 0;
	}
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
	return open_listener(daemon, SOCKET_CONTROL, &endpoint, SOCK_STREAM,
			     &(struct listener_access){ CONTROL_MODE, uid, gid }, err);
}

/* It listens where `listen` says, and on each socket from systemd that no setting names. */
static int open_milter(struct daemon *daemon, const struct listener_access *access, struct error *err)
{
	struct listener *listener = &daemon->listeners[SOCKET_MILTER];

	if (open_listener(daemon, SOCKET_MILTER, &daemon->first_config->listen, SOCK_STREAM, access, err) == 0)
		listener->fd = acceptor_add(listener->fd, err);
	else if (daemon->inherited.count)
		log_error("socket", "only the socket from systemd is served: %s", err->text);
	else
		return -1;
	for (size_t i = 0; i < daemon->inherited.count; i++)
		if ((listener->fd = acceptor_add(daemon->inherited.fds[i], err)) < 0)
			return -1;
	return 0;
}

/* Those that may lie where only root can put them. */
static int open_configured_sockets(struct daemon *daemon, const struct identity *identity, struct error *err)
{
	const struct config *config = daemon->first_config;
	uid_t uid = identity->changes ? identity->uid : (uid_t)-1;
	struct listener_access access = { config->socket_mode, uid, identity->socket_gid };

	if (open_listener(daemon, SOCKET_DNS, &config->dns_listen, SOCK_DGRAM, &access, err) < 0)
		return -1;
	for (enum socket_id id = SOCKET_MILTER + 1; id < SOCKETS; id++)
		if (socket_endpoint(config, id) &&
		    open_listener(daemon, id, socket_endpoint(config, id), SOCK_STREAM, &access, err) < 0)
			return -1;
	if (config->control_socket && open_control(daemon, uid, identity->changes ? identity->gid : (gid_t)-1, err) < 0)
		return -1;
	/* The milter must not come to listen on a port that was opened to other sites. */
	if (inherited_close_dns(&daemon->inherited))
		log_error("socket", "the DNS socket from systemd is not served; set `listen` in [dns] to its address");
	return open_milter(daemon, &access, err);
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

/* Another user's directory does not count: its owner could change it, and the daemon would never know. */
static bool is_read_only(const char *dir)
{
	struct stat status;

	if (access(dir, W_OK) == 0)
		return false;
	return errno == EROFS || errno == EPERM ||
	       (errno == EACCES && stat(dir, &status) == 0 && status.st_uid == geteuid());
}

static int lock_out_other_daemons(struct daemon *daemon, struct error *err)
{
	char path[PATH_MAX];

	daemon->read_only = is_read_only(daemon->dir);
	if (daemon->read_only)
		return 0;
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
		if (db_open(env, daemon->dir, daemon->first_config, DB_SERVE, &daemon->service.db, err) == 0)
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

static int open_snapshot(struct daemon *daemon, struct error *err)
{
	if (db_open(env_system(), daemon->dir, daemon->first_config, DB_SERVE_READ_ONLY, &daemon->service.db, err) < 0)
		return -1;
	/* With no lists, all mail would pass. */
	if (!store_exists(db_store(daemon->service.db)))
		return error_code(err, EROFS,
				  "%s is read-only and holds no store; give the daemon's user (uid %u) a state "
				  "directory that it can write, or use --dir",
				  daemon->dir, (unsigned)geteuid());
	db_check_writable(daemon->service.db, err);
	log_error("read-only", "mail is judged, but %s", err->text);
	if (!daemon->first_config->control_socket)
		log_warning("read-only", "there is no control socket, unless [control] socket puts it elsewhere");
	return 1;
}

void daemon_guard_snapshot(struct daemon *daemon)
{
	struct error err;

	if (!daemon->read_only || daemon->lock || access(daemon->dir, W_OK) < 0)
		return;
	if (file_open(env_system(), daemon->dir, OPEN_LOCK, &daemon->lock, &err) < 0 ||
	    file_lock(daemon->lock, &err) < 0)
		file_close(&daemon->lock);
	else
		log_error("read-only", "%s can be written again; restart the daemon, so that it takes changes",
			  daemon->dir);
}

int daemon_acquire(struct daemon *daemon, struct error *err)
{
	struct identity identity;

	if (config_read(config_choose_path(daemon->config_option), &daemon->first_config, err) < 0 ||
	    identity_choose(daemon->first_config, daemon->dir, &identity, err) < 0 ||
	    inherited_find(&daemon->inherited, err) < 0)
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

	if (daemon->read_only)
		return open_snapshot(daemon, err);

	int opened = open_db(daemon, err);
	if (opened > 0 && !daemon->first_config->control_socket && open_control(daemon, (uid_t)-1, (gid_t)-1, err) < 0)
		return -1;
	return opened;
}

void daemon_release(struct daemon *daemon)
{
	db_close(&daemon->service.db);
	/* libmilter may be polling the milter's descriptor until the process ends. */
	listener_withdraw(&daemon->listeners[SOCKET_MILTER]);
	for (size_t id = SOCKET_MILTER + 1; id < SOCKETS; id++)
		listener_close(&daemon->listeners[id]);
	listener_close(&daemon->dns_datagrams);
	file_close(&daemon->lock);
	config_release(&daemon->first_config);
}
