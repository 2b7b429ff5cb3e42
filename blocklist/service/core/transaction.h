/*
 * What a request changes on this host, on its way into the store, the log of changes and the fleet's outbox in one
 * batch. The batch also has the request's receipt, and a token's limits are applied to it.
 */
#pragma once

#include "blocklist/service/core/limits.h"
#include "blocklist/service/core/request.h"
#include "blocklist/state/changes/log.h"
#include "blocklist/state/hosts.h"

struct transaction {
	const struct view *view;
	struct listing_batch listing_batch;
	struct change_log log;
	struct host_name host_name;
	struct growth growth; /* by the plan in hand */
	bool stands; /* the plan has made its change by other means, so a batch that fails is only warned of */
	bool is_dry_run; /* for a plan that runs alone: the batch is checked, and not written */
};

/*
 * Fills the batch, ends each change to listings with transaction_end(), and leaves in the request's reply what the
 * receipt should keep. It may be called again from the start, in another thread.
 */
typedef int transaction_plan(void *context, struct transaction *transaction, struct error *err);

/* Returns once the plan's batch is durable and in force. If it fails, none of it is made. */
int transaction_alone(struct request *request, transaction_plan *plan, void *context, struct error *err);
/* The same, sharing one sync with other threads. The plan must read listings only through the listing_batch. */
int transaction_together(struct request *request, transaction_plan *plan, void *context, struct error *err);
/* The same for an owner's request, between db_begin_change() and db_end_change(). */
int transaction_in_turn(struct request *request, const struct view *view, transaction_plan *plan, void *context,
			struct error *err);

/* A change that this host makes now. Its slices borrow from the transaction and the arguments. */
struct change_record transaction_begin(const struct transaction *transaction, const char *command, struct slice author,
				       struct slice reason);
/*
 * Fails with EPERM if it takes an administrator to make the listing, whose entry that is. Gives what
 * listing_batch_width() does, unless the listing only takes something back.
 */
int transaction_check_width(struct transaction *transaction, const struct caller *caller, const struct listing *listing,
			    const struct entry *entry, const char **cause_r, struct error *err);
/* Stamps a valid listing, and puts it over `last`, its entry's newest, which may be NULL. */
int transaction_put(struct transaction *transaction, const struct change_record *change, struct listing listing,
		    const struct listing *last, struct error *err);
/* Stamps the entry's newest listing again, and logs nothing. In a fleet it then wins over changes that have yet to
 * arrive. */
int transaction_repeat(struct transaction *transaction, const struct listing *last, struct error *err);
/* Gives the change's id, or 0 if it put nothing. */
int transaction_end(struct transaction *transaction, uint64_t *id_r, struct error *err);

/* Logs a change to that list which makes no listings, and sets its id. A full disk does not stop the batch. */
int transaction_note(struct transaction *transaction, struct change_record *change, const char *list,
		     struct error *err);

/* As shared_make(), if the host is in a fleet. The second is for a change to a whole list, and the third reads that
 * back. */
int transaction_share(struct transaction *transaction, const char *kind, struct slice name, uint64_t at, json_t *fields,
		      struct error *err);
int transaction_share_change(struct transaction *transaction, const char *kind, const struct change_record *change,
			     struct error *err);
struct change_record shared_change(const json_t *record, const char *command);
