/*
 * Whatever needs the store's writer, written once. A request is a JSON object whose "op" names the operation; a command
 * runs it in its own process, or sends it to the daemon as one line on the control socket.
 */
#pragma once

#include "base/units.h"
#include "blocklist/db.h"

/* The bytes of a request as one line of JSON: room for as many entries as a command line usually holds. */
#define OPERATION_REQUEST_MAX (4 << 20)

struct audit_writer;

struct operation_context {
	struct db *db;
	struct audit_writer *audit; /* NULL outside the daemon */
	const char *author;
};

/* Checks the request, which may hold anything, and adds its results to `reply`. It may block on the disk. */
typedef int operation_function(const struct operation_context *context, json_t *request, json_t *reply,
			       struct error *err);

/*
 * The same text for every path to one state directory; empty if the caller may not see it. A request carries it as
 * "directory", and a daemon that serves another answers ENXIO.
 */
struct formatted operation_directory(const char *dir);

/* Whether it rewrites files, so that the daemon should keep it from delaying changes. */
bool operation_is_slow(const json_t *request);

/* Safe from many threads. On the socket an error travels as {"error": TEXT, "code": ERRNO}. */
int operation_run(const struct operation_context *context, json_t *request, json_t **reply_r, struct error *err);

/*
 * "add", "remove", "except", "forget": list, entries; perhaps reason, expires_in (microseconds), create, allow_wide,
 * section (see section.h).
 */
operation_function operation_change;
/* "drop": list; perhaps force. */
operation_function operation_drop;
/* "feed": publishes a staged run, rolls back, frees the previous version or notes an update. */
operation_function operation_feed;
/* "audit-drain": returns once a snapshot would show every verdict so far. */
operation_function operation_audit_drain;
/* "erase": address. */
operation_function operation_erase;
/* "store-stats" and "store-compact". */
operation_function operation_store_stats;
operation_function operation_store_compact;
