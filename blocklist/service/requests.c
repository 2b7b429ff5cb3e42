#include "blocklist/service/requests.h"

#include <stdio.h>
#include <sys/stat.h>

extern const struct request_type add_request, remove_request, except_request, forget_request, forget_scope_request,
	undo_request, pause_request, resume_request, note_update_request, drop_request, feed_request, export_request,
	import_request, token_create_request, token_revoke_request, tokens_request, erase_request, audit_drain_request,
	store_stats_request, store_compact_request, lists_request, show_request, changes_request, check_request,
	why_request, audit_request, audit_packed_request, audit_count_request, allowed_request, report_request,
	report_page_request, triggers_request, mail_request, hits_request, fleet_status_request, fleet_forget_request,
	status_request, reload_request, let_through_request, block_request;

const struct request_type *const request_types[] = {
	&add_request,
	&remove_request,
	&except_request,
	&forget_request,
	&forget_scope_request,
	&undo_request,
	&pause_request,
	&resume_request,
	&note_update_request,
	&drop_request,
	&feed_request,
	&export_request,
	&import_request,
	&token_create_request,
	&token_revoke_request,
	&tokens_request,
	&erase_request,
	&audit_drain_request,
	&store_stats_request,
	&store_compact_request,
	&lists_request,
	&show_request,
	&changes_request,
	&check_request,
	&why_request,
	&audit_request,
	&audit_packed_request,
	&audit_count_request,
	&allowed_request,
	&report_request,
	&report_page_request,
	&mail_request,
	&hits_request,
	&fleet_status_request,
	&fleet_forget_request,
	&status_request,
	&reload_request,
	&triggers_request,
	&let_through_request,
	&block_request,
	NULL,
};

const struct request_type *request_find(struct slice name, struct error *err)
{
	for (const struct request_type *const *type = request_types; *type; type++)
		if (slice_equal(name, slice_of((*type)->name)))
			return *type;
	error_fill(err, EINVAL, "there is no request '%.*s'; if bloomgate was upgraded, restart the daemon",
		   SLICE_ARGS(name));
	return NULL;
}

struct formatted request_directory(const char *dir)
{
	struct formatted id = { "" };
	struct stat status = { 0 };

	if (stat(dir, &status) == 0 || errno != EACCES)
		snprintf(id.text, sizeof(id.text), "%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	return id;
}

int request_call_object(struct service *service, const char *user, json_t *object, json_t **reply_r, struct error *err)
{
	const struct request_type *type = request_find(json_get_text(object, "op"), err);
	AUTO(json_decrefp) json_t *given = json_copy(object);
	struct caller caller = caller_owner(user);

	if (!type || !given)
		return type ? error_no_memory(err) : -1;
	json_object_del(given, "op");
	json_object_del(given, "caller");
	json_object_del(given, "directory");
	json_object_del(given, "once");
	caller.once = json_get_string(object, "once");
	return request_call(service, caller, type, given, reply_r, err);
}
