#include "blocklist/operations/operation.h"

#include <stdio.h>
#include <sys/stat.h>

#include "blocklist/tokens/token.h"

static const struct {
	const char *name;
	operation_function *run;
	bool is_slow;
} operations[] = {
	{ "add", operation_change },
	{ "remove", operation_change },
	{ "except", operation_change },
	{ "forget", operation_change },
	{ "forget-scope", operation_forget_scope },
	{ "undo", operation_undo },
	{ "pause", operation_pause },
	{ "resume", operation_pause },
	{ "note-update", operation_note_update },
	{ "drop", operation_drop },
	{ "feed", operation_feed },
	{ "token-create", operation_token_create },
	{ "token-revoke", operation_token_revoke },
	{ "audit-drain", operation_audit_drain },
	{ "erase", operation_erase, true },
	{ "store-stats", operation_store_stats },
	{ "store-compact", operation_store_compact, true },
};

struct formatted operation_directory(const char *dir)
{
	struct formatted id = { "" };
	struct stat status = { 0 };

	if (stat(dir, &status) == 0 || errno != EACCES)
		snprintf(id.text, sizeof(id.text), "%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	return id;
}

bool operation_is_slow(const json_t *request)
{
	for (size_t i = 0; i < COUNT_OF(operations); i++)
		if (json_says(request, "op", operations[i].name))
			return operations[i].is_slow;
	return false;
}

int operation_run(const struct operation_context *context, json_t *request, json_t **reply_r, struct error *err)
{
	struct slice name = json_get_text(request, "op");

	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		if (!slice_equal(name, slice_of(operations[i].name)))
			continue;

		json_t *reply = json_object();

		if (!reply)
			return error_no_memory(err);
		if (operations[i].run(context, request, reply, err) < 0) {
			json_decref(reply);
			return -1;
		}
		*reply_r = reply;
		return 0;
	}
	return error_code(err, EINVAL, "there is no operation '%.*s'; if bloomgate was upgraded, restart the daemon",
			  SLICE_ARGS(name));
}
