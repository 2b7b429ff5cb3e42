/* pause and resume. */
#include "blocklist/service/operations/pause.h"

int pause_put(struct transaction *transaction, const struct list *list, struct change_record *change, struct error *err)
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

	if (changed && pause_put(transaction, list, &change, err) < 0)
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
	PARAMETERS({ "list", TYPE_LIST, .required = true }, { "reason", TYPE_REASON }, { "expires", TYPE_EXPIRY }),
	run_pause,
};

const struct request_type resume_request = {
	"resume",
	RIGHT_OWNER,
	COST_CHANGE,
	RESULT_OBJECT,
	PARAMETERS({ "list", TYPE_LIST, .required = true }, { "reason", TYPE_REASON }),
	run_pause,
};
