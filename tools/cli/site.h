/* How a command reaches the state directory and the daemon. Each function does what those above it do, if need be. */
#pragma once

#include "blocklist/gate.h"
#include "tools/cli/cli.h"

/* Reads the configuration into `cli->config`. */
int site_configure(struct cli *cli, struct error *err);

/* Run as root, becomes the state directory's owner for good. Open what the user named first, and parse it after. */
int site_enter(struct cli *cli, struct error *err);

/* Opens a snapshot. It warns if the directory has never been written, unless `quiet`. */
int site_read(struct cli *cli, bool quiet, struct gate **gate_r, struct error *err);

/*
 * Both take over the request, in which NULL counts as lack of memory, and add the author. `reply_r` may be NULL.
 * The first returns 1 with the daemon's reply, 0 if no daemon runs, -1 on error. The second runs the operation in the
 * daemon or else here, waiting its turn for the lock.
 */
int site_ask_daemon(struct cli *cli, json_t *request, json_t **reply_r, struct error *err);
int site_operate(struct cli *cli, json_t *request, json_t **reply_r, struct error *err);

/* As site_ask_daemon(), but returns 0 or -1, a missing daemon being an error. */
int site_require_daemon(struct cli *cli, json_t *request, json_t **reply_r, struct error *err);
