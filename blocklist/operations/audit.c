#include "blocklist/audit/erase.h"
#include "blocklist/audit/writer.h"
#include "blocklist/operations/operation.h"

int operation_audit_drain(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	if (context->audit)
		audit_writer_drain(context->audit);
	return 0;
}

int operation_erase(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	struct slice address = json_get_text(request, "address");
	struct entry entry;
	uint64_t erased;

	if (!memchr(address.data, '@', address.len) || (!entry_parse(address, &entry) && entry.kind != ENTRY_ADDRESS))
		return error_set(err, "'%.*s' is not an address; erase takes one, such as ann@example.com",
				 SLICE_ARGS(address));
	if (context->audit)
		audit_writer_drain(context->audit);
	if (audit_erase(db_store(context->db), address, &erased, err) < 0)
		return error_hint(err, "files may still hold the address, so run erase again");
	return json_object_set_new(reply, "erased", json_integer((json_int_t)erased)) < 0 ? error_no_memory(err) : 0;
}
