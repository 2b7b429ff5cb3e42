/* What is pasted into `why`, `let-through` and `block`. */
#include "blocklist/mail/delivered.h"
#include "blocklist/service/why/query.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct slice text = slice_make(data, size);
	const struct delivered message = delivered_read(text);
	struct query query;
	struct audit_id id;
	struct error err;

	if (message.from.len &&
	    (message.from.data < text.data || message.from.data + message.from.len > text.data + size))
		abort();
	if (query_read(text, 0, INT64_MAX, &query, &err) < 0) {
		if (err.code != EINVAL)
			abort();
		return 0;
	}
	for (size_t i = 0; i < query.references.count; i++)
		if (!reference_parse(slice_of(reference_format(query.references.items[i]).text), &id) ||
		    !audit_id_equal(id, query.references.items[i]))
			abort();
	return 0;
}
