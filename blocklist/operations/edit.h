/* Listings that are made on this host, on their way into the store, the log of changes and the fleet's outbox. */
#pragma once

#include "blocklist/changes/log.h"
#include "blocklist/db.h"
#include "blocklist/fleet/hosts.h"

struct edit {
	const struct view *view;
	struct amendment amendment;
	struct change_log log;
	struct host_name host_name;
};

/* Puts listings, and ends each change with edit_end(). It may be called again from the start, in another thread. */
typedef int edit_plan(void *context, struct edit *edit, struct error *err);

/* Returns once the plan's listings are durable and in force. If it fails, none of them is made. */
int edit_alone(struct db *db, edit_plan *plan, void *context, struct error *err);
/* The same, sharing one sync with other threads. The plan must read listings only through the amendment. */
int edit_together(struct db *db, edit_plan *plan, void *context, struct error *err);

/* A change that this host makes now. Its slices borrow from the edit and the arguments. */
struct change_record edit_begin(const struct edit *edit, const char *command, struct slice author, struct slice reason);
/* Stamps a valid listing, and puts it over `last`, its entry's newest, which may be NULL. */
int edit_put(struct edit *edit, const struct change_record *change, struct listing listing, const struct listing *last,
	     struct error *err);
/* Gives the change's id, or 0 if it put nothing. */
int edit_end(struct edit *edit, uint64_t *id_r, struct error *err);

/* Logs a change that this host has just made without listings, filling in its time and host. Gives its id, or 0. */
uint64_t edit_note(const struct view *view, struct change_record change);
