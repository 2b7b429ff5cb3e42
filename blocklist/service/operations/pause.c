/* pause and resume. */
#include "blocklist/service/operations/pause.h"

#include "blocklist/service/core/request.h"
#include "blocklist/service/core/transaction.h"

int pause_change(const struct view *view, const struct list *list, struct change_record *change, struct error *err)
{
	change->kind = CHANGE_PAUSE;
	change->list = slice_of(list->settings.name);
	change->before = list->record.paused_until;
	if (list_pause(view, list->settings.name, change->after, err) < 0)
		return -1;
	change->id = transaction_note(view, *change);
	return 0;
}

static int apply(const struct view *view, const struct request *request, struct error *err)
{
	const struct list *list = view_require(view, request_string(request, "list"), err);
	bool pauses = strcmp(request->type->name, "pause") == 0;
	uint64_t now = env_now(view->env), expires = request_number(request, "expires");

	if (!list)
		return -1;

	struct change_record change = { .after = pauses && !expires ? INT64_MAX : expires,
					.command = slice_of(pauses ? "pause" : "resume"),
					.author = slice_of(request->caller.name),
					.reason = request_text(request, "reason") };
	bool changed = change.after != (list->record.paused_until > now ? list->record.paused_until : 0);

	if (changed && pause_change(view, list, &change, err) < 0)
		return -1;
	return json_merge(request->reply,
			  json_pack("{ss sb sb sb ss?}", "list", list->settings.name, "changed", changed, "paused",
				    pauses, "shadow", pauses || list->settings.shadow || view->config->shadow,
				    "expires", expires ? format_moment(expires).text : NULL),
			  err);
}

static int run_pause(struct request *request, struct error *err)
{
	struct view *view = db_begin_change(request->service->db);
	int result = apply(view, request, err);

	return db_end_change(request->service->db, &view, result, err);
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
