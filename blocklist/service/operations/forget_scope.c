/* Forgets all that was said for a mailbox, or for a domain and its mailboxes: one change for each list. Their
 * tokens go too. */
#include "blocklist/mail/scope.h"
#include "blocklist/service/core/transaction.h"

struct leaving {
	struct user_name author;
	struct slice scope, reason;
	bool dry_run;
	json_t *rows, *tokens;

	struct transaction *transaction;
	struct change_record record;
	uint64_t count;
};

static int forget(void *context, const struct listing *last, struct error *err)
{
	struct leaving *leaving = context;
	struct listing listing = *last;

	if (!listing_in_force(last, leaving->record.time))
		return 1;
	leaving->count++;
	listing.verb = LISTING_FORGET;
	listing.expires = listing.made_at = listing.covered.len = 0;
	listing.by_trigger = false;
	listing.rule = slice_of("");
	listing.author = leaving->record.author;
	listing.reason = leaving->reason;
	return leaving->dry_run || transaction_put(leaving->transaction, &leaving->record, listing, last, err) == 0
		       ? 1
		       : -1;
}

static int forget_in(struct leaving *leaving, const char *list, struct error *err)
{
	uint64_t id;

	leaving->count = 0;
	if (listings_within(leaving->transaction->view->store, list, leaving->scope, forget, leaving, err) < 0 ||
	    transaction_end(leaving->transaction, &id, err) < 0)
		return -1;
	if (!leaving->count)
		return 0;
	return json_push(leaving->rows,
			 json_pack("{ss so sI so?}", "list", list, "for", json_text(leaving->scope), "entries",
				   (json_int_t)leaving->count, "change", id ? json_integer((json_int_t)id) : NULL),
			 err);
}

static int revoke_if_within(void *context, const struct token *token, struct error *err)
{
	struct leaving *leaving = context;

	if (!token->scope[0] || !scope_covers(leaving->scope, slice_of(token->scope)))
		return 0;
	if (!leaving->dry_run &&
	    token_revoke(leaving->transaction->view->store, &leaving->transaction->listing_batch.batch, token,
			 leaving->record.time, err) < 0)
		return -1;
	return json_push(leaving->tokens, token_json(token), err);
}

static int plan(void *context, struct transaction *transaction, struct error *err)
{
	struct leaving *leaving = context;

	leaving->transaction = transaction;
	leaving->record = transaction_begin(transaction, "forget", slice_of(leaving->author.text), leaving->reason);
	for (size_t i = 0; i < transaction->view->list_count; i++)
		if (forget_in(leaving, transaction->view->lists[i].settings.name, err) < 0)
			return -1;
	transaction->listing_batch.batch.use_reserve = true;
	return token_each(transaction->view->store, revoke_if_within, leaving, err);
}

static int run_forget_scope(struct request *request, struct error *err)
{
	struct leaving leaving = { request_author(request),
				   request_text(request, "for"),
				   .reason = request_text(request, "reason"),
				   .dry_run = request_flag(request, "dry_run"),
				   .rows = json_array(),
				   .tokens = json_array() };

	if (request_answer(request, json_pack("{so so}", "lists", leaving.rows, "tokens", leaving.tokens), err) < 0)
		return -1;
	return transaction_alone(request, plan, &leaving, err);
}

const struct request_type forget_scope_request = {
	"forget-scope",
	RIGHT_OWNER,
	COST_CHANGE,
	RESULT_OBJECT,
	PARAMETERS({ "for", TYPE_SCOPE, .required = true }, { "reason", TYPE_REASON }, { "author" },
		   { "dry_run", TYPE_FLAG }),
	run_forget_scope,
};
