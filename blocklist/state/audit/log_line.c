#include "blocklist/state/audit/log_line.h"

#include "base/log.h"
#include "base/text.h"

/* Any proper address fits, and a line still goes into a pipe in one piece. */
#define FIELD_MAX 320

void audit_log_field(struct buf *fields, const char *key, struct slice value)
{
	text_field(fields, key, slice_make(value.data, value.len < FIELD_MAX ? value.len : FIELD_MAX));
}

void audit_log_verdict(const struct audit_record *record)
{
	AUTO(buf_free) struct buf fields = { 0 };

	audit_log_field(&fields, "ref", slice_of(reference_format(record->id).text));
	audit_log_field(&fields, "action", slice_of(action_name(record->action)));
	audit_log_field(&fields, "list", record->list);
	audit_log_field(&fields, "entry", record->entry);
	audit_log_field(&fields, "matched", slice_of(role_type(record->role)->name));
	audit_log_field(&fields, "client", record->mail.client);
	audit_log_field(&fields, "sender", record->mail.sender);
	audit_log_field(&fields, "recipient", record->mail.recipient);
	if (record->header_address.len)
		audit_log_field(&fields, "header_address", record->header_address);
	if (record->mail.queue_id.len)
		audit_log_field(&fields, "queue_id", record->mail.queue_id);
	if (role_is(record->role, TRAIT_IP))
		audit_log_field(&fields, "client_name", record->mail.client_name);
	else if (!role_is(record->role, TRAIT_ADDRESS))
		audit_log_field(&fields, role_type(record->role)->name, audit_record_matched(record));
	if (record->scope.len)
		audit_log_field(&fields, "for", record->scope);
	if (record->mail.spf)
		audit_log_field(&fields, "spf", slice_of(spf_result_name(record->mail.spf)));
	if (record->because_of.len)
		audit_log_field(&fields, "because_of", record->because_of);
	if (record->shadow)
		audit_log_field(&fields, "shadow", slice_of("yes"));
	log_fields("info", "verdict", buf_slice(&fields));
}
