/* The requests of the policy server. */
#include "base/words.h"
#include "milter/sockets/policy_request.h"
#include "tests/fuzz/fuzz.h"

static void require_one_line_of(struct slice value, struct slice whole)
{
	if (value.len && (value.data < whole.data || value.data + value.len > whole.data + whole.len ||
			  has_char(value, '\n') || has_char(value, '\0')))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice input = slice_make(data, size), rest = input;
	struct policy_request request;
	const char *cause;

	for (; policy_request_take(&rest, &request, &cause) == REQUEST_WHOLE; input = rest) {
		struct slice whole = slice_make(input.data, input.len - rest.len);
		struct slice half = slice_make(whole.data, whole.len / 2), most = slice_make(whole.data, whole.len - 1);

		require_one_line_of(request.mail.sender, whole);
		require_one_line_of(request.mail.recipient, whole);
		require_one_line_of(request.mail.helo, whole);
		/* However the network cuts a request, its beginning must be waited on. */
		if (whole.len > POLICY_REQUEST_MAX || policy_request_take(&half, &request, &cause) != REQUEST_PARTIAL ||
		    policy_request_take(&most, &request, &cause) != REQUEST_PARTIAL)
			abort();
	}
	if (rest.len != input.len)
		abort();
	return 0;
}
