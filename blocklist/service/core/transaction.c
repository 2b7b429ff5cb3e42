#include "blocklist/service/core/transaction.h"

#include "base/group_commit.h"
#include "blocklist/state/outbox.h"

struct participant {
	struct group_member member;
	struct db *db;
	transaction_plan *plan;
	void *context;
	struct error *err;
	bool failed;
};

static struct participant *next_of(const struct participant *participant)
{
	return (struct participant *)participant->member.next;
}

static void transaction_free(struct transaction *transaction)
{
	listing_batch_free(&transaction->listing_batch);
	change_log_free(&transaction->log);
}

/* Returns 1 if a plan failed, so that the batch has to be made again without it. */
static int attempt(struct participant *first, const struct view *view, bool *changes_lists_r, struct error *err)
{
	AUTO(transaction_free)
	struct transaction transaction = { .view = view, .host_name = host_own_name(view->config) };

	if (listing_batch_begin(&transaction.listing_batch, view, err) < 0)
		return -1;
	for (struct participant *participant = first; participant; participant = next_of(participant))
		if (!participant->failed &&
		    (participant->failed = participant->plan(participant->context, &transaction, participant->err) < 0))
			return 1;
	*changes_lists_r = transaction.listing_batch.changes_lists;
	if (!transaction.listing_batch.batch.count)
		return buf_check(&transaction.listing_batch.batch.encoded, err);
	if (!view->config->fleet_url && place_give_up(&transaction.listing_batch.batch, view->store, err) < 0)
		return -1;
	return listing_batch_commit(&transaction.listing_batch, err);
}

/* Plans that run together write only listings, so the view may well stand. One that runs alone may do anything. */
static void run_plans(struct participant *first, bool alone)
{
	bool changes_lists = true;
	struct view *view = db_begin_change(first->db);
	struct error err;
	int result;

	while ((result = attempt(first, view, &changes_lists, &err)) > 0)
		continue;
	if (result == 0 && !alone && !changes_lists) {
		db_end_listings(first->db, &view);
		return;
	}
	if (db_end_change(first->db, &view, result, &err) == 0)
		return;
	for (struct participant *participant = first; participant; participant = next_of(participant)) {
		if (!participant->failed)
			*participant->err = err;
		participant->failed = true;
	}
}

static void serve(struct group_member *members)
{
	run_plans((struct participant *)members, false);
}

int transaction_alone(struct db *db, transaction_plan *plan, void *context, struct error *err)
{
	struct participant participant = { .db = db, .plan = plan, .context = context, .err = err };

	run_plans(&participant, true);
	return participant.failed ? -1 : 0;
}

int transaction_together(struct db *db, transaction_plan *plan, void *context, struct error *err)
{
	struct participant participant = { .db = db, .plan = plan, .context = context, .err = err };

	group_commit_join(db_change_group(db), &participant.member, serve);
	return participant.failed ? -1 : 0;
}

struct change_record transaction_begin(const struct transaction *transaction, const char *command, struct slice author,
				       struct slice reason)
{
	return (struct change_record){ .time = env_now(transaction->view->env),
				       .command = slice_of(command),
				       .author = author,
				       .host = slice_of(transaction->host_name.text),
				       .reason = reason };
}

int transaction_put(struct transaction *transaction, const struct change_record *change, struct listing listing,
		    const struct listing *last, struct error *err)
{
	/* The clock's logical part: whatever the time, a change follows all that this host has seen of the entry. */
	listing.clock = last && last->clock >= change->time ? last->clock + 1 : change->time;
	listing.host = store_id(transaction->view->store);
	listing.host_name = change->host;
	listing.from_fleet = false;
	if (change_log_add(&transaction->log, &transaction->listing_batch, change, &listing, last, err) < 0 ||
	    (transaction->view->config->fleet_url &&
	     queued_listing_put(&transaction->listing_batch.batch, ROW_OUTBOX, &listing, err) < 0))
		return -1;
	return listing_batch_put(&transaction->listing_batch, &listing, err);
}

int transaction_end(struct transaction *transaction, uint64_t *id_r, struct error *err)
{
	return change_log_end(&transaction->log, &transaction->listing_batch, id_r, err);
}

uint64_t transaction_note(const struct view *view, struct change_record change)
{
	const struct host_name host = host_own_name(view->config);

	change.time = env_now(view->env);
	change.host = slice_of(host.text);
	return change_log_note(view->store, &change);
}
