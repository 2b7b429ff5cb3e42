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
 * "add", "remove", "except", "forget": list, entries; perhaps for, do, reason, on_behalf_of, expires or expires_in (see
 * request.h), create, action, check, allow_wide, dry_run, section (see section.h). An entry is a string, or an object
 * with `entry` and perhaps its own `for` and `do`, and the `line` that an error should name.
 */
operation_function operation_change;
/* "forget-scope": for; perhaps reason, on_behalf_of, dry_run. */
operation_function operation_forget_scope;
/*
 * "undo": perhaps id, force, and `within`, the scope that the caller is confined to. An unknown change gives ENOENT,
 * and one that cannot be undone, or not without force, EBUSY.
 */
operation_function operation_undo;
/* "pause" and "resume": list; perhaps reason, and for the first expires or expires_in. */
operation_function operation_pause;
/* "note-update": list, and `failure` unless the update succeeded. */
operation_function operation_note_update;
/* "drop": list; perhaps force. */
operation_function operation_drop;
/* "feed": publishes a staged run, rolls back, frees the previous version or notes an update. */
operation_function operation_feed;
/* "audit-drain": returns once a snapshot would show every verdict so far. */
operation_function operation_audit_drain;
/* "erase": address; perhaps listings. */
operation_function operation_erase;
/* "store-stats" and "store-compact". */
operation_function operation_store_stats;
operation_function operation_store_compact;
