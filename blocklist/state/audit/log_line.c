#include "blocklist/state/audit/log_line.h"

#include "base/log.h"
#include "base/text.h"

/* Any proper address fits, and a line still goes into a pipe in one piece. */
#define FIELD_MAX 320

static void add_field(struct buf *fields, const char *key, struct slice value)
{
	text_field(fields, key, slice_make(value.data, value.len < FIELD_MAX ? value.len : FIELD_MAX));
}

void audit_log_verdict(const struct audit_record *record)
{
	AUTO(buf_free) struct buf fields = { 0 };

	add_field(&fields, "ref", slice_of(reference_format(record->id).text));
	add_field(&fields, "action", slice_of(action_name(record->action)));
	add_field(&fields, "list", record->list);
	add_field(&fields, "entry", record->entry);
	add_field(&fields, "matched", slice_of(role_type(record->role)->name));
	add_field(&fields, "client", record->mail.client);
	add_field(&fields, "sender", record->mail.sender);
	add_field(&fields, "recipient", record->mail.recipient);
	if (record->header_address.len)
		add_field(&fields, "header_address", record->header_address);
	if (record->mail.queue_id.len)
		add_field(&fields, "queue_id", record->mail.queue_id);
	if (role_is(record->role, TRAIT_IP))
		add_field(&fields, "client_name", record->mail.client_name);
	else if (!role_is(record->role, TRAIT_ADDRESS))
		add_field(&fields, role_type(record->role)->name, audit_record_matched(record));
	if (record->scope.len)
		add_field(&fields, "for", record->scope);
	if (record->shadow)
		add_field(&fields, "shadow", slice_of("yes"));
	log_fields("info", "verdict", buf_slice(&fields));
}
