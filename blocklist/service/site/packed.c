#include "blocklist/service/site/packed.h"

#include <openssl/evp.h>

json_t *packed_record(struct audit_record record, struct slice scope)
{
	AUTO(buf_free) struct buf bytes = { 0 }, text = { 0 };

	/* Another recipient's list is not the caller's business. */
	if (scope.len && record.because_of.len)
		record.list = slice_of("");
	audit_record_encode(&bytes, &record);
	if (bytes.failed || !buf_reserve(&text, 2 * bytes.len + 4))
		return NULL;
	return json_stringn_nocheck(
		text.data, (size_t)EVP_EncodeBlock((uint8_t *)text.data, (uint8_t *)bytes.data, (int)bytes.len));
}

/* Padding is decoded as zeros, which a record may have after its last field. */
bool packed_record_read(const json_t *row, struct slice scope, struct arena *arena, struct audit_record *record_r)
{
	const char *text = json_string_value(row);
	uint8_t *bytes = text ? arena_copy(arena, text, json_string_length(row)) : NULL;
	int len = bytes ? EVP_DecodeBlock(bytes, (const uint8_t *)text, (int)json_string_length(row)) : -1;

	return len > 0 && audit_record_decode(slice_make(bytes, (size_t)len), record_r, &(struct error){ 0 }) == 0 &&
	       audit_record_is_for(record_r, scope);
}
