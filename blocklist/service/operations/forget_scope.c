/* Forgets all that was said for a mailbox, or for a domain and its mailboxes: one change for each list. */
#include "blocklist/mail/scope.h"
#include "blocklist/service/core/request.h"
#include "blocklist/service/core/transaction.h"

struct leaving {
	struct user_name author;
	struct slice scope, reason;
	bool dry_run;
	json_t *rows;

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
	listing.expires = listing.made_at = 0;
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

static int plan(void *context, struct transaction *transaction, struct error *err)
{
	struct leaving *leaving = context;

	leaving->transaction = transaction;
	leaving->record = transaction_begin(transaction, "forget", slice_of(leaving->author.text), leaving->reason);
	for (size_t i = 0; i < transaction->view->list_count; i++)
		if (forget_in(leaving, transaction->view->lists[i].settings.name, err) < 0)
			return -1;
	return 0;
}

static int run_forget_scope(struct request *request, struct error *err)
{
	struct leaving leaving = { request_author(request), request_text(request, "for"),
				   .reason = request_text(request, "reason"),
				   .dry_run = request_flag(request, "dry_run"), .rows = json_array() };

	if (json_object_set_new(request->reply, "lists", leaving.rows) < 0)
		return error_no_memory(err);
	return transaction_alone(request->service->db, plan, &leaving, err);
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
