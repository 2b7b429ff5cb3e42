/* pause and resume. */
#include "blocklist/service/operations/pause.h"

#include "blocklist/state/shared.h"

/* Pauses the list until the change's `after`, or with 0 resumes it, and logs the change. */
static int pause_put(struct transaction *transaction, const struct list *list, struct change_record *change,
		     struct error *err)
{
	struct catalog_record record = list->record;

	change->kind = CHANGE_PAUSE;
	change->before = record.paused_until;
	record.paused_until = change->after;
	slice_copy(slice_of(list->settings.name), record.name, sizeof(record.name));
	if (catalog_put(&transaction->listing_batch.batch, &record, err) < 0)
		return -1;
	return transaction_note(transaction, change, list->settings.name, err);
}

int pause_undo(struct transaction *transaction, const struct list *list, const struct change_record *target,
	       struct change_record *change, struct error *err)
{
	AUTO(json_decrefp) json_t *shared = NULL;

	if (pause_put(transaction, list, change, err) < 0 ||
	    shared_get(transaction->view->store, SHARED_PAUSE, target->list, &shared, err) < 0)
		return -1;
	return json_get_count(shared, "at") == target->time
		       ? transaction_share_change(transaction, SHARED_PAUSE, change, err)
		       : 0;
}

struct later_pause {
	const struct change_record *than;
	bool found;
};

static int look_for_later_pause(void *context, const struct change_record *record, struct error *err)
{
	struct later_pause *later = context;

	if (record->kind != CHANGE_PAUSE || !slice_equal(record->list, later->than->list))
		return 1;
	later->found = !record->from_fleet && record->time > later->than->time;
	return 0;
}

/* The list may be yet to come. News that was delayed does not cut short a pause that was made here meanwhile. */
static int plan_as_other_did(void *record, struct transaction *transaction, struct error *err)
{
	struct change_record change = shared_change(record, json_get_count(record, "until") ? "pause" : "resume");
	const struct catalog_record *known = catalog_find(&transaction->view->catalog, change.list.data);
	struct list list = view_find_or_default(transaction->view, change.list.data);
	struct later_pause later = { &change };

	if (known)
		list.record = *known;
	if (change.time <= list.record.dropped_at || change.after == list.record.paused_until)
		return 0;
	if (change.after < list.record.paused_until &&
	    change_log_each(transaction->view->store, UINT64_MAX, look_for_later_pause, &later, err) < 0)
		return -1;
	return later.found ? 0 : pause_put(transaction, &list, &change, err);
}

int pause_as_other_did(void *db, json_t *record, struct error *err)
{
	return transaction_alone(&(struct request){ &(struct service){ db } }, plan_as_other_did, record, err) < 0 ? -1
														   : 1;
}

static int plan(void *context, struct transaction *transaction, struct error *err)
{
	const struct request *request = context;
	const struct view *view = transaction->view;
	const struct list *list = view_require(view, request_string(request, "list"), err);
	bool pauses = strcmp(request->type->name, "pause") == 0;
	uint64_t now = env_now(view->env), expires = request_number(request, "expires");

	if (!list)
		return -1;

	struct change_record change = transaction_begin(
		transaction, request->type->name, slice_of(request->caller.name), request_text(request, "reason"));

	change.after = pauses && !expires ? INT64_MAX : expires;

	bool changed = change.after != (list->record.paused_until > now ? list->record.paused_until : 0);

	change.list = slice_of(list->settings.name);
	if ((changed && pause_put(transaction, list, &change, err) < 0) ||
	    (request_flag(request, "fleet") && transaction_share_change(transaction, SHARED_PAUSE, &change, err) < 0))
		return -1;
	return json_merge(request->reply,
			  json_pack("{ss sb sb sb ss?}", "list", list->settings.name, "changed", changed, "paused",
				    pauses, "shadow", pauses || list->settings.shadow || view->config->shadow,
				    "expires", expires ? format_moment(expires).text : NULL),
			  err);
}

static int run_pause(struct request *request, struct error *err)
{
	return transaction_alone(request, plan, request, err);
}

const struct request_type pause_request = {
	"pause",
	RIGHT_OWNER,
	COST_CHANGE,
	RESULT_OBJECT,
	PARAMETERS({ "list", TYPE_LIST, .required = true }, { "reason", TYPE_REASON }, { "expires", TYPE_EXPIRY },
		   { "fleet", TYPE_FLAG }),
	run_pause,
};

const struct request_type resume_request = {
	"resume",
	RIGHT_OWNER,
	COST_CHANGE,
	RESULT_OBJECT,
	PARAMETERS({ "list", TYPE_LIST, .required = true }, { "reason", TYPE_REASON }, { "fleet", TYPE_FLAG }),
	run_pause,
};
