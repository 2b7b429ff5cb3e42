#include "tools/admin/admin.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/units.h"
#include "base/user.h"
#include "blocklist/service/core/request.h"
#include "store/common/unique.h"
#include "tools/admin/control_client.h"

#define LOCK_PATIENCE (30 * SECOND)
/* For what a healthy daemon answers at once. An operation may take as long as it needs. */
#define REPLY_PATIENCE (15 * SECOND)
#define MOST_TRIES 10

int admin_configure(struct admin *admin, struct error *err)
{
	return admin->config ? 0 : config_read(admin->config_path, &admin->config, err);
}

/* Returns 1 once `admin->control` is connected, 0 if nothing listens, -1 on error. */
static int connect_daemon(struct admin *admin, struct error *err)
{
	char path[PATH_MAX];

	if (admin->connected)
		return 1;
	if (config_control_path(admin->config, admin->dir, path, err) < 0)
		return -1;

	int result = control_connect(path, &admin->control, err);

	admin->connected = result > 0;
	return result;
}

int admin_enter(struct admin *admin, struct error *err)
{
	struct error ignored;
	struct stat dir;

	if (admin_configure(admin, err) < 0)
		return -1;
	if (geteuid() != 0 || stat(admin->dir, &dir) < 0 || dir.st_uid == 0)
		return 0;
	/* A configured socket may lie where only root can go. One in the state directory may be the owner's link. */
	if (admin->config->control_socket)
		connect_daemon(admin, &ignored);
	return user_become(dir.st_uid, dir.st_gid, err);
}

static int open_db(struct admin *admin, enum db_mode mode, struct db **db_r, struct error *err)
{
	if (db_open(env_system(), admin->dir, admin->config, mode, db_r, err) == 0)
		return 0;
	if (err->code == EACCES || err->code == EROFS)
		return error_hint(err, "run the command with sudo, or choose another state directory with --dir");
	return -1;
}

const struct view *admin_view(struct admin *admin, struct error *err)
{
	if (!admin->view && admin_enter(admin, err) == 0 && open_db(admin, DB_READ, &admin->service.db, err) == 0)
		admin->view = db_view(admin->service.db);
	return admin->view;
}

void admin_drop_view(struct admin *admin)
{
	view_release(&admin->view);
	db_close(&admin->service.db);
}

void admin_close(struct admin *admin)
{
	admin_drop_view(admin);
	config_release(&admin->config);
}

/* Makes the parameters into the object that the control socket takes, which can hold only UTF-8. */
static int prepare(struct admin *admin, const char *name, json_t *request, struct error *err)
{
	const char *key;
	json_t *value;

	if (admin_enter(admin, err) < 0 ||
	    json_merge(request, json_pack("{ss so}", "op", name, "caller", json_text(slice_of(admin->author))), err) <
		    0)
		return -1;
	json_object_foreach(request, key, value) {
		if (json_is_string(value) &&
		    json_object_set_new(request, key, json_text(json_get_text(request, key))) < 0)
			return error_no_memory(err);
	}
	/* Without the daemon too, so that the result is the same. A table's rows come in parts that fit. */
	if (!json_object_get(request, "rows") && json_dumpb(request, NULL, 0, JSON_ENSURE_ASCII) > REQUEST_BYTES_MAX)
		return error_code(err, E2BIG, "the change is over %s; give fewer entries at a time, or load them",
				  format_size(REQUEST_BYTES_MAX).text);
	return 0;
}

static int ask_once(struct admin *admin, json_t *request, uint64_t patience, json_t **reply_r, struct error *err)
{
	int connected = connect_daemon(admin, err);

	if (connected <= 0)
		return connected;
	/* One configuration, and so one socket, may be used with several state directories. */
	if (json_object_set_new(request, "directory", json_string(request_directory(admin->dir).text)) < 0)
		return error_no_memory(err);
	if (control_request(admin->control, request, patience, reply_r, err) == 0)
		return 1;
	close(admin->control);
	admin->connected = false;
	return err->code == ENXIO ? 0 : -1;
}

/*
 * A daemon that stops hangs up on the requests that it has not begun, and interrupts the long ones, so they are put
 * again. After a crash, the request's receipt keeps it from being carried out twice.
 */
static int ask(struct admin *admin, json_t *request, uint64_t patience, json_t **reply_r, struct error *err)
{
	for (int tries = 1;; tries++) {
		int answered = ask_once(admin, request, patience, reply_r, err);

		if (answered >= 0 || (err->code != ECONNRESET && err->code != ECANCELED) || tries == MOST_TRIES)
			return answered;
		admin->asked_again = true;
		thread_sleep(5 * MILLISECOND);
	}
}

static int finish(int result, json_t *request, json_t *reply, json_t **reply_r)
{
	json_decref(request);
	if (reply_r)
		*reply_r = reply;
	else
		json_decref(reply);
	return result;
}

int admin_ask_daemon(struct admin *admin, const char *name, json_t *request, json_t **reply_r, struct error *err)
{
	json_t *reply = NULL;
	int result = prepare(admin, name, request, err) < 0 ? -1 : ask(admin, request, REPLY_PATIENCE, &reply, err);

	return finish(result, request, reply, reply_r);
}

int admin_require_daemon(struct admin *admin, const char *name, json_t *request, json_t **reply_r, struct error *err)
{
	int answered = admin_ask_daemon(admin, name, request, reply_r, err);

	if (answered == 0)
		return error_set(err, "no daemon is running on %s; start bloomgate-milter, or give its --dir",
				 admin->dir);
	return answered < 0 ? -1 : 0;
}

static int give_up_on_lock(const struct admin *admin, struct error *err)
{
	return error_code(err, EWOULDBLOCK,
			  "%s has been locked for %s by another command, or by a daemon whose [control] socket is "
			  "not the one configured here; try again when it is done",
			  admin->dir, format_duration(LOCK_PATIENCE).text);
}

static int run_here(const struct admin *admin, struct db **db, json_t *request, json_t **reply_r, struct error *err)
{
	int result = request_call_object(&(struct service){ *db }, admin->author, request, reply_r, err);

	if (result == 0)
		store_flush_if_full(db_store(*db));
	db_close(db);
	return result;
}

/* The lock's holder may be a command, which will finish, or a daemon that is starting or stopping. */
static int operate(struct admin *admin, json_t *request, json_t **reply_r, struct error *err)
{
	struct db *db;

	for (uint64_t deadline = 0;; thread_sleep(5 * MILLISECOND)) {
		int answered = ask(admin, request, 0, reply_r, err);

		if (answered)
			return answered < 0 ? -1 : 0;
		if (open_db(admin, DB_WRITE, &db, err) == 0)
			return run_here(admin, &db, request, reply_r, err);
		if (err->code != EWOULDBLOCK)
			return -1;
		if (!deadline)
			deadline = env_monotonic(env_system()) + LOCK_PATIENCE;
		if (env_monotonic(env_system()) > deadline)
			return give_up_on_lock(admin, err);
	}
}

/* A mistake must not leave a state directory behind, so where there is none the request is first tried without one. */
static int rehearse(struct admin *admin, json_t *request, struct error *err)
{
	AUTO(json_decrefp) json_t *reply = NULL;
	struct db *db;

	if (access(admin->dir, F_OK) == 0 || errno != ENOENT)
		return 0;
	if (open_db(admin, DB_READ, &db, err) < 0)
		return -1;

	int result = run_here(admin, &db, request, &reply, err);

	return result < 0 && err->code != EROFS ? -1 : 0;
}

static int name_request(struct admin *admin, json_t *request, struct error *err)
{
	if (!admin->id && unique_number(&admin->id, err) < 0)
		return -1;
	return json_merge(request,
			  json_pack("{so}", "once", json_sprintf("%jx-%u", (uintmax_t)admin->id, ++admin->operations)),
			  err);
}

int admin_operate(struct admin *admin, const char *name, json_t *request, json_t **reply_r, struct error *err)
{
	json_t *reply = NULL;

	admin->asked_again = false;

	int result = name_request(admin, request, err) < 0 || prepare(admin, name, request, err) < 0 ||
				     rehearse(admin, request, err) < 0
			     ? -1
			     : operate(admin, request, &reply, err);

	if (result < 0 && admin->asked_again)
		error_suffix(err,
			     "but look first, since the daemon went away during an earlier try, which may have held");
	return finish(result, request, reply, reply_r);
}
