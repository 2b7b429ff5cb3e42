/* The input as a reference and as a stored record. */
#include "blocklist/state/audit/record.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct audit_record record;
	struct audit_id id, again;
	struct error err;

	if (reference_parse(slice_make(data, size), &id) &&
	    (!reference_parse(slice_of(reference_format(id).text), &again) || memcmp(&id, &again, sizeof(id)) != 0))
		abort();
	if (audit_record_decode(slice_make(data, size), &record, &err) < 0)
		return 0;

	json_t *row = audit_record_json(&record, false);

	if (!row)
		abort();
	json_decref(row);
	return 0;
}
