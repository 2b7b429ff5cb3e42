#include "tools/cli/site.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/units.h"
#include "base/user.h"
#include "blocklist/operations/operation.h"
#include "tools/cli/client.h"

#define LOCK_PATIENCE (30 * SECOND)
/* For what a healthy daemon answers at once. An operation may take as long as it needs. */
#define REPLY_PATIENCE (15 * SECOND)
#define MOST_TRIES 10

int site_configure(struct cli *cli, struct error *err)
{
	return cli->config ? 0 : config_read(cli->config_path, &cli->config, err);
}

/* Returns 1 once `cli->control` is connected, 0 if nothing listens, -1 on error. */
static int connect_daemon(struct cli *cli, struct error *err)
{
	char path[PATH_MAX];

	if (cli->connected)
		return 1;
	if (config_control_path(cli->config, cli->dir, path, err) < 0)
		return -1;

	int result = client_connect(path, &cli->control, err);

	cli->connected = result > 0;
	return result;
}

int site_enter(struct cli *cli, struct error *err)
{
	struct error ignored;
	struct stat dir;

	if (site_configure(cli, err) < 0)
		return -1;
	if (geteuid() != 0 || stat(cli->dir, &dir) < 0 || dir.st_uid == 0)
		return 0;
	/* A configured socket may lie where only root can go. One in the state directory may be the owner's link. */
	if (cli->config->control_socket)
		connect_daemon(cli, &ignored);
	return user_become(dir.st_uid, dir.st_gid, err);
}

static int open_gate(struct cli *cli, enum gate_mode mode, struct gate **gate_r, struct error *err)
{
	if (gate_open(env_system(), cli->dir, cli->config, mode, gate_r, err) == 0)
		return 0;
	if (err->code == EACCES || err->code == EROFS)
		return error_hint(err, "run the command with sudo, or choose another state directory with --dir");
	return -1;
}

int site_read(struct cli *cli, bool quiet, struct gate **gate_r, struct error *err)
{
	if (site_enter(cli, err) < 0 || open_gate(cli, GATE_READ, gate_r, err) < 0)
		return -1;
	if (!quiet && !store_exists(gate_store(*gate_r)))
		cli_say("warning: the state directory %s holds nothing yet; load a list, or choose another with --dir",
			cli->dir);
	return 0;
}

static int prepare(struct cli *cli, json_t *request, struct error *err)
{
	if (site_enter(cli, err) < 0)
		return -1;
	if (json_object_set_new(request, "author", json_text(slice_of(cli->author))) < 0)
		return error_no_memory(err);
	/* Without the daemon too, so that the result is the same. */
	if (json_dumpb(request, NULL, 0, JSON_ENSURE_ASCII) > OPERATION_REQUEST_MAX)
		return error_code(err, E2BIG, "the change is over %s; give fewer entries at a time, or load them",
				  format_size(OPERATION_REQUEST_MAX).text);
	return 0;
}

static int ask_once(struct cli *cli, json_t *request, uint64_t patience, json_t **reply_r, struct error *err)
{
	int connected = connect_daemon(cli, err);

	if (connected <= 0)
		return connected;
	/* One configuration, and so one socket, may be used with several state directories. */
	if (json_object_set_new(request, "directory", json_string(operation_directory(cli->dir).text)) < 0)
		return error_no_memory(err);
	if (client_request(cli->control, request, patience, reply_r, err) == 0)
		return 1;
	close(cli->control);
	cli->connected = false;
	return err->code == ENXIO ? 0 : -1;
}

/*
 * A daemon that stops hangs up on the requests that it has not begun, and interrupts the long ones, so they are put
 * again. That is safe after a crash too: a listing can be made twice, and a change to a feed names the version that it
 * follows.
 */
static int ask(struct cli *cli, json_t *request, uint64_t patience, json_t **reply_r, struct error *err)
{
	for (int tries = 1;; tries++) {
		int answered = ask_once(cli, request, patience, reply_r, err);

		if (answered >= 0 || (err->code != ECONNRESET && err->code != ECANCELED) || tries == MOST_TRIES)
			return answered;
		cli->asked_again = true;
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

int site_ask_daemon(struct cli *cli, json_t *request, json_t **reply_r, struct error *err)
{
	json_t *reply = NULL;
	int result = prepare(cli, request, err) < 0 ? -1 : ask(cli, request, REPLY_PATIENCE, &reply, err);

	return finish(result, request, reply, reply_r);
}

int site_require_daemon(struct cli *cli, json_t *request, json_t **reply_r, struct error *err)
{
	int answered = site_ask_daemon(cli, request, reply_r, err);

	if (answered == 0)
		return error_set(err, "no daemon is running on %s; start bloomgate-milter, or give its --dir",
				 cli->dir);
	return answered < 0 ? -1 : 0;
}

static int give_up_on_lock(const struct cli *cli, struct error *err)
{
	return error_code(err, EWOULDBLOCK,
			  "%s has been locked for %s by another command, or by a daemon whose [control] socket is "
			  "not the one configured here; try again when it is done",
			  cli->dir, format_duration(LOCK_PATIENCE).text);
}

static int run_here(const struct cli *cli, struct gate **gate, json_t *request, json_t **reply_r, struct error *err)
{
	const struct operation_context context = { .gate = *gate, .author = cli->author };
	int result = operation_run(&context, request, reply_r, err);

	gate_close(gate);
	return result;
}

/* The lock's holder may be a command, which will finish, or a daemon that is starting or stopping. */
static int operate(struct cli *cli, json_t *request, json_t **reply_r, struct error *err)
{
	struct gate *gate;

	for (uint64_t deadline = 0;; thread_sleep(5 * MILLISECOND)) {
		int answered = ask(cli, request, 0, reply_r, err);

		if (answered)
			return answered < 0 ? -1 : 0;
		if (open_gate(cli, GATE_WRITE, &gate, err) == 0)
			return run_here(cli, &gate, request, reply_r, err);
		if (err->code != EWOULDBLOCK)
			return -1;
		if (!deadline)
			deadline = env_monotonic(env_system()) + LOCK_PATIENCE;
		if (env_monotonic(env_system()) > deadline)
			return give_up_on_lock(cli, err);
	}
}

/* A mistake must not leave a state directory behind, so where there is none the request is first tried without one. */
static int rehearse(struct cli *cli, json_t *request, struct error *err)
{
	json_t *reply = NULL;
	struct gate *gate;

	if (access(cli->dir, F_OK) == 0 || errno != ENOENT)
		return 0;
	if (open_gate(cli, GATE_READ, &gate, err) < 0)
		return -1;

	int result = run_here(cli, &gate, request, &reply, err);

	json_decref(reply);
	return result < 0 && err->code != EROFS ? -1 : 0;
}

int site_operate(struct cli *cli, json_t *request, json_t **reply_r, struct error *err)
{
	json_t *reply = NULL;

	cli->asked_again = false;

	int result = prepare(cli, request, err) < 0 || rehearse(cli, request, err) < 0
			     ? -1
			     : operate(cli, request, &reply, err);

	if (result < 0 && cli->asked_again)
		error_suffix(err,
			     "but look first, since the daemon went away during an earlier try, which may have held");
	return finish(result, request, reply, reply_r);
}
