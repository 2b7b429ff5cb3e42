/* Listings that are made on this host, on their way into the store, the log of changes and the fleet's outbox. */
#pragma once

#include "blocklist/state/changes/log.h"
#include "blocklist/state/db.h"
#include "blocklist/state/hosts.h"

struct transaction {
	const struct view *view;
	struct listing_batch listing_batch;
	struct change_log log;
	struct host_name host_name;
};

/* Puts listings, and ends each change with transaction_end(). It may be called again from the start, in another thread.
 */
typedef int transaction_plan(void *context, struct transaction *transaction, struct error *err);

/* Returns once the plan's listings are durable and in force. If it fails, none of them is made. */
int transaction_alone(struct db *db, transaction_plan *plan, void *context, struct error *err);
/* The same, sharing one sync with other threads. The plan must read listings only through the listing_batch. */
int transaction_together(struct db *db, transaction_plan *plan, void *context, struct error *err);

/* A change that this host makes now. Its slices borrow from the transaction and the arguments. */
struct change_record transaction_begin(const struct transaction *transaction, const char *command, struct slice author,
				       struct slice reason);
/* Stamps a valid listing, and puts it over `last`, its entry's newest, which may be NULL. */
int transaction_put(struct transaction *transaction, const struct change_record *change, struct listing listing,
		    const struct listing *last, struct error *err);
/* Gives the change's id, or 0 if it put nothing. */
int transaction_end(struct transaction *transaction, uint64_t *id_r, struct error *err);

/* Logs a change that this host has just made without listings, filling in its time and host. Gives its id, or 0. */
uint64_t transaction_note(const struct view *view, struct change_record change);
