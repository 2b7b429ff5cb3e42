/* How a command reaches the state directory and the daemon. Each function does what those above it do, if need be. */
#pragma once

#include "blocklist/service/requests.h"

/* Start with zeros, and set the first three fields. */
struct admin {
	const char *dir;
	const char *config_path; /* NULL for the defaults */
	char author[256];
	struct config *config; /* once admin_configure() has read it */
	struct service service; /* with the db of the snapshot */
	struct view *view;
	int control; /* the connection to the daemon */
	bool connected, asked_again;
	uint64_t id; /* with the count of its operations, it names each; see receipt.h */
	unsigned operations;
};

void admin_close(struct admin *admin);

/* Reads the configuration into `admin->config`. */
int admin_configure(struct admin *admin, struct error *err);

/* Run as root, becomes the state directory's owner for good. Open what the user named first, and parse it after. */
int admin_enter(struct admin *admin, struct error *err);

/* A snapshot, or NULL. It is the same one until admin_drop_view(). */
const struct view *admin_view(struct admin *admin, struct error *err);
void admin_drop_view(struct admin *admin);

/*
 * Both take over the request, which has only the parameters, and in which NULL counts as lack of memory. `reply_r` may
 * be NULL. The first returns 1 with the daemon's reply, 0 if no daemon runs, -1 on error. The second runs the request
 * in the daemon or else here, waiting its turn for the lock.
 */
int admin_ask_daemon(struct admin *admin, const char *name, json_t *request, json_t **reply_r, struct error *err);
int admin_operate(struct admin *admin, const char *name, json_t *request, json_t **reply_r, struct error *err);

/* As admin_ask_daemon(), but returns 0 or -1, a missing daemon being an error. */
int admin_require_daemon(struct admin *admin, const char *name, json_t *request, json_t **reply_r, struct error *err);
