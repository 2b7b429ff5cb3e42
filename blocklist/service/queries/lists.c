#include "base/units.h"
#include "blocklist/service/core/request.h"
#include "blocklist/state/changes/update_failure.h"

static json_t *describe(const struct view *view, const struct list *list)
{
	const struct feed_version *feed = &list->note.current;
	const struct error *failure = list->bulk ? bulk_failure(list->bulk) : NULL;
	struct formatted loaded = format_moment(feed->loaded_at);
	uint64_t memory = list->backend ? backend_memory(list->backend) : 0;
	struct run_stats stats = { 0 };
	struct list_count count;
	struct error err;

	if (failure || list_count_lately(view, list, &count, &err) < 0)
		return json_pack("{ss so}", "list", list->settings.name, "error",
				 json_text(slice_of(failure ? failure->text : err.text)));
	if (list->bulk)
		bulk_get_stats(list->bulk, &stats);
	return json_pack("{s:s, s:I, s:s, s:I, s:I, s:s, s:o, s:I, s:I, s:I, s:s?, s:o?, s:s?, s:s?}", "list",
			 list->settings.name, "entries", (json_int_t)count.entries, "backend",
			 backend_name(feed->backend), "filter_bytes", (json_int_t)stats.filter_bytes, "disk_bytes",
			 (json_int_t)stats.disk_bytes, "action", action_name(list->settings.action), "check",
			 roles_json(list->settings.roles), "listings", (json_int_t)count.listings, "memory_bytes",
			 (json_int_t)memory, "rollback_bytes", (json_int_t)list->previous_bytes, "digest",
			 list->bulk ? digest_name(feed->digest) : NULL, "fpr",
			 list->bulk ? json_real(feed->rate) : NULL, "loaded", list->bulk ? loaded.text : NULL,
			 "checksum", list->bulk ? feed->checksum : NULL);
}

static json_t *describe_state(const struct view *view, const struct list *list)
{
	uint64_t now = env_now(view->env), until = list->record.paused_until;
	AUTO(buf_free) struct buf failure = { 0 };
	struct error err;
	/* Without a source, no update can ever clear it. */
	int failed = list->settings.source ? update_failure_read(view->store, list->settings.name, &failure, &err) : 0;

	return json_pack("{sb sb ss? so?}", "shadow", view->config->shadow || list_in_shadow(list, now), "paused",
			 until > now, "paused_until",
			 until > now && until < INT64_MAX ? format_moment(until).text : NULL, "update_error",
			 failed > 0 ? json_text(buf_slice(&failure)) : NULL);
}

static json_t *make_row(const struct view *view, const struct list *list)
{
	json_t *row = describe(view, list);

	if (!json_object_get(row, "error") && json_object_update_new(row, describe_state(view, list)) < 0) {
		json_decref(row);
		return NULL;
	}
	return row;
}

/* A customer is told only this much of them, and so is the site while they are yet to be made. */
static int give_built_in(const struct request *request, const char *name, struct error *err)
{
	const struct list_config settings = view_find_or_default(request->view, name).settings;

	return request_give(request,
			    json_pack("{ss ss so}", "list", name, "action", action_name(settings.action), "check",
				      roles_json(settings.roles)),
			    err);
}

static int run_lists(struct request *request, struct error *err)
{
	static const char *const built_in[] = { "allow", "local", "local-clients" };

	if (request->caller.scope.len)
		return give_built_in(request, "allow", err) < 0 || give_built_in(request, "local", err) < 0 ? -1 : 1;
	for (size_t i = 0; i < request->view->list_count; i++)
		if (request_give(request, make_row(request->view, &request->view->lists[i]), err) < 0)
			return -1;
	for (size_t i = 0; request_flag(request, "built_in") && i < COUNT_OF(built_in); i++)
		if (!view_find(request->view, built_in[i]) && give_built_in(request, built_in[i], err) < 0)
			return -1;
	return request->view->list_count > 0;
}

/* A list that cannot be read has a row of only `list` and `error`. */
const struct request_type lists_request = {
	"lists", RIGHT_READ, COST_SCAN, RESULT_ROWS, PARAMETERS({ "built_in", TYPE_FLAG }), run_lists,
};
