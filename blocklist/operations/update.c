/* Remembers why a list's `update` failed, until one succeeds. */
#include "blocklist/changes/update_failure.h"
#include "blocklist/operations/operation.h"

int operation_note_update(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	struct slice list = json_get_text(request, "list"), failure = json_get_text(request, "failure");

	if (list_name_check(list, err) < 0)
		return -1;
	if (failure.len > UPDATE_FAILURE_MAX)
		return error_code(err, EINVAL, "`failure` is over %d bytes", UPDATE_FAILURE_MAX);
	return update_failure_write(db_store(context->db), list.data, failure, err);
}
