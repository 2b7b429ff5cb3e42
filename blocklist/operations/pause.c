/* pause and resume. */
#include "blocklist/operations/pause.h"

#include "blocklist/operations/edit.h"
#include "blocklist/operations/request.h"

int pause_change(const struct view *view, const struct list *list, struct change_record *change, struct error *err)
{
	change->kind = CHANGE_PAUSE;
	change->list = slice_of(list->settings.name);
	change->before = list->record.paused_until;
	if (list_pause(view, list->settings.name, change->after, err) < 0)
		return -1;
	change->id = edit_note(view, *change);
	return 0;
}

static int apply(const struct view *view, const char *author, const json_t *request, json_t *reply, struct error *err)
{
	const struct list *list = view_require(view, json_get_text(request, "list").data, err);
	bool pauses = json_says(request, "op", "pause");
	uint64_t now = env_now(view->env), expires = 0;

	if (!list || (pauses && request_expiry(request, now, &expires, err) < 0))
		return -1;

	struct change_record change = { .after = pauses && !expires ? INT64_MAX : expires,
					.command = slice_of(pauses ? "pause" : "resume"),
					.author = slice_of(author),
					.reason = json_get_text(request, "reason") };
	bool changed = change.after != (list->record.paused_until > now ? list->record.paused_until : 0);

	if (changed && pause_change(view, list, &change, err) < 0)
		return -1;
	return json_merge(reply,
			  json_pack("{ss sb sb sb ss?}", "list", list->settings.name, "changed", changed, "paused",
				    pauses, "shadow", pauses || list->settings.shadow || view->config->shadow,
				    "expires", expires ? format_moment(expires).text : NULL),
			  err);
}

int operation_pause(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	if (list_name_check(json_get_text(request, "list"), err) < 0 ||
	    listing_check_reason(json_get_text(request, "reason"), err) < 0)
		return -1;

	struct view *view = db_begin_change(context->db);
	int result = apply(view, context->author, request, reply, err);

	return db_end_change(context->db, &view, result, err);
}
