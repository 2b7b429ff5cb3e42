#include "blocklist/service/core/transaction.h"

#include "base/group_commit.h"
#include "base/log.h"
#include "base/words.h"
#include "blocklist/mail/scope.h"
#include "blocklist/service/core/receipt.h"
#include "blocklist/state/outbox.h"
#include "blocklist/state/shared.h"

struct participant {
	struct group_member member;
	struct request *request;
	transaction_plan *plan;
	void *context;
	struct error *err;
	struct usage usage; /* of the caller's scope */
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

static int take_part(struct participant *participant, struct transaction *transaction, struct error *err)
{
	const struct request *request = participant->request;
	struct batch *batch = &transaction->listing_batch.batch;
	uint32_t before = batch->count;
	int valid = request->caller.token ? token_exists(transaction->view->store, request->caller.token, err) : 1;

	if (valid <= 0)
		return valid < 0 ? -1 : error_code(err, EPERM, "this token has just been revoked");
	transaction->growth = (struct growth){ 0 };
	if (participant->plan(participant->context, transaction, err) < 0)
		return -1;
	if (batch->count == before)
		return 0;
	if (request->caller.token && request->caller.scope.len &&
	    limits_apply(transaction->view, &request->caller, participant->usage, transaction->growth, batch, err) < 0)
		return -1;
	return receipt_put(batch, request, err);
}

/* Returns 1 if a plan failed, so that the batch has to be made again without it. */
static int attempt(struct participant *first, const struct view *view, bool *changes_lists_r, struct error *err)
{
	AUTO(transaction_free)
	struct transaction transaction = { .view = view, .host_name = host_own_name(view->config) };
	struct listing_batch *listing_batch = &transaction.listing_batch;

	if (listing_batch_begin(listing_batch, view, err) < 0)
		return -1;
	for (struct participant *participant = first; participant; participant = next_of(participant))
		if (!participant->failed &&
		    (participant->failed = take_part(participant, &transaction, participant->err) < 0))
			return 1;
	*changes_lists_r = listing_batch->changes_lists;
	if (!listing_batch->batch.count || transaction.is_dry_run)
		return buf_check(&listing_batch->batch.encoded, err);
	if (listing_batch->pending.count && !view->config->fleet_url &&
	    place_give_up(&listing_batch->batch, view->store, err) < 0)
		return -1;
	if (listing_batch_write(listing_batch, true, err) == 0)
		return 0;
	if (transaction.stands)
		log_warning("changes", "a change was made, but cannot be logged: %s", err->text);
	return transaction.stands ? 0 : -1;
}

/* Plans that run together write only listings, so the view may well stand. One that runs alone may do anything. */
static void run_plans(struct participant *first, bool alone)
{
	struct db *db = first->request->service->db;
	bool changes_lists = true;
	struct view *view = db_begin_change(db);
	struct error err;
	int result;

	while ((result = attempt(first, view, &changes_lists, &err)) > 0)
		continue;
	if (result == 0 && !alone && !changes_lists) {
		db_end_listings(db, &view);
		return;
	}
	if (db_end_change(db, &view, result, &err) == 0)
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

static int count_usage(struct participant *participant)
{
	AUTO(view_release) struct view *view = db_view(participant->request->service->db);

	return usage_count(view, participant->request->caller.scope, &participant->usage, participant->err);
}

/* A scope is counted before the turn to change, so that others need not wait. Its own turn keeps that count true. */
static int carry_out(struct participant participant, bool alone)
{
	struct db *db = participant.request->service->db;
	struct slice scope = participant.request->caller.scope;
	pthread_mutex_t *turn = scope.len ? db_scope_turn(db, after_last(scope, '@')) : NULL;

	if (turn)
		pthread_mutex_lock(turn);
	if (turn && count_usage(&participant) < 0)
		participant.failed = true;
	else if (alone)
		run_plans(&participant, true);
	else
		group_commit_join(db_change_group(db), &participant.member, serve);
	if (turn)
		pthread_mutex_unlock(turn);
	return participant.failed ? -1 : 0;
}

int transaction_alone(struct request *request, transaction_plan *plan, void *context, struct error *err)
{
	return carry_out((struct participant){ .request = request, plan, context, err }, true);
}

int transaction_together(struct request *request, transaction_plan *plan, void *context, struct error *err)
{
	return carry_out((struct participant){ .request = request, plan, context, err }, false);
}

int transaction_in_turn(struct request *request, const struct view *view, transaction_plan *plan, void *context,
			struct error *err)
{
	return attempt(&(struct participant){ .request = request, plan, context, err }, view, &(bool){ 0 }, err) ? -1
														 : 0;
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

int transaction_check_width(struct transaction *transaction, const struct caller *caller, const struct listing *listing,
			    const struct entry *entry, const char **cause_r, struct error *err)
{
	bool lets_in = listing->verb == (listing->action == ACTION_ALLOW ? LISTING_ADD : LISTING_EXCEPT);

	*cause_r = NULL;
	if ((listing->verb == LISTING_ADD || lets_in) &&
	    listing_batch_width(&transaction->listing_batch, entry, cause_r, err) < 0)
		return -1;
	if ((caller->rights & RIGHT_ADMIN) || scope_level(listing->scope) == LEVEL_MAILBOX)
		return 0;
	if (listing->allow_wide)
		return error_code(err, EPERM,
				  "only an administrator's token may list very wide entries, except for one mailbox");
	return lets_in && *cause_r ? error_code(err, EPERM,
						"'%s' covers %s, which only an administrator's token may let through, "
						"except for one mailbox",
						entry->text, *cause_r)
				   : 0;
}

/* The clock's logical part: whatever the time, a change follows all that this host has seen of the entry and its list.
 */
static void stamp(const struct transaction *transaction, struct listing *listing, uint64_t time,
		  const struct listing *last)
{
	char name[LIST_NAME_MAX + 1];

	slice_copy(listing->list, name, sizeof(name));

	const struct catalog_record *record = catalog_find(&transaction->view->catalog, name);
	uint64_t dropped_at = record && record->dropped_at <= time + CLOCK_TOLERANCE ? record->dropped_at : 0;

	listing->clock = larger(time, larger(last ? last->clock : 0, dropped_at) + 1);
	listing->host = store_id(transaction->view->store);
	listing->from_fleet = false;
}

static int put_stamped(struct transaction *transaction, const struct listing *listing, struct error *err)
{
	if (transaction->view->config->fleet_url &&
	    queued_listing_put(&transaction->listing_batch.batch, ROW_OUTBOX, listing, err) < 0)
		return -1;
	return listing_batch_put(&transaction->listing_batch, listing, err);
}

int transaction_put(struct transaction *transaction, const struct change_record *change, struct listing listing,
		    const struct listing *last, struct error *err)
{
	stamp(transaction, &listing, change->time, last);
	listing.host_name = change->host;
	growth_add(&transaction->growth, &listing, last, change->time);
	return change_log_add(&transaction->log, &transaction->listing_batch, change, &listing, last, err) < 0
		       ? -1
		       : put_stamped(transaction, &listing, err);
}

int transaction_repeat(struct transaction *transaction, const struct listing *last, struct error *err)
{
	struct listing listing = *last;

	listing.made_at = listing_made_at(last);
	stamp(transaction, &listing, env_now(transaction->view->env), last);
	return put_stamped(transaction, &listing, err);
}

int transaction_end(struct transaction *transaction, uint64_t *id_r, struct error *err)
{
	return change_log_end(&transaction->log, &transaction->listing_batch, id_r, err);
}

int transaction_note(struct transaction *transaction, struct change_record *change, const char *list, struct error *err)
{
	change->list = slice_of(list);
	transaction->listing_batch.batch.use_reserve = true;
	return change_log_note(&transaction->log, &transaction->listing_batch, change, err);
}

int transaction_share(struct transaction *transaction, const char *kind, struct slice name, uint64_t at, json_t *fields,
		      struct error *err)
{
	if (transaction->view->config->fleet_url)
		return shared_make(transaction->view->store, &transaction->listing_batch.batch, kind, name, at, fields,
				   err);
	json_decref(fields);
	return 0;
}

int transaction_share_change(struct transaction *transaction, const char *kind, const struct change_record *change,
			     struct error *err)
{
	transaction->listing_batch.batch.use_reserve = true;
	return transaction_share(transaction, kind, change->list, change->time,
				 json_pack("{so so so sI}", "author", json_text(change->author), "host_name",
					   json_text(change->host), "reason", json_text(change->reason), "until",
					   (json_int_t)change->after),
				 err);
}

struct change_record shared_change(const json_t *record, const char *command)
{
	return (struct change_record){ .time = json_get_count(record, "at"),
				       .after = json_get_count(record, "until"),
				       .from_fleet = true,
				       .command = slice_of(command),
				       .list = shared_name(record),
				       .author = json_get_text(record, "author"),
				       .host = json_get_text(record, "host_name"),
				       .reason = json_get_text(record, "reason") };
}
