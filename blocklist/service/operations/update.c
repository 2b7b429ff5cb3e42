/* Remembers why a list's `update` failed, until one succeeds. */
#include "blocklist/service/core/request.h"
#include "blocklist/state/changes/update_failure.h"

static int run_note_update(struct request *request, struct error *err)
{
	struct slice list = request_text(request, "list"), failure = request_text(request, "failure");

	if (failure.len > UPDATE_FAILURE_MAX)
		return error_code(err, EINVAL, "`failure` is over %d bytes", UPDATE_FAILURE_MAX);
	return update_failure_write(db_store(request->service->db), list.data, failure, err);
}

const struct request_type note_update_request = {
	"note-update",
	RIGHT_OWNER,
	COST_CHANGE,
	RESULT_OBJECT,
	PARAMETERS({ "list", TYPE_LIST, .required = true }, { "failure" }),
	run_note_update,
};
