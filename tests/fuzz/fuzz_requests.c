/* The requests of the control socket, the socketmap and the metrics page. */
#include "milter/sockets/request.h"
#include "tests/fuzz/fuzz.h"

static void require_within(struct slice part, struct slice whole)
{
	if (part.data < whole.data || part.data + part.len > whole.data + whole.len)
		abort();
}

/* Each takes a request, and gives two of its parts. */
typedef enum request_state taker(struct slice *input, struct slice parts_r[2]);

static enum request_state take_control(struct slice *input, struct slice parts_r[2])
{
	struct control_request request = { 0 };
	enum request_state state = request_take_control(input, false, &request);

	if (state == REQUEST_WHOLE && (request.cut_short || memchr(request.line.data, '\n', request.line.len)))
		abort();
	parts_r[0] = request.word;
	parts_r[1] = request.rest;
	return state;
}

static enum request_state take_socketmap(struct slice *input, struct slice parts_r[2])
{
	struct socketmap_request request = { 0 };
	enum request_state state = request_take_socketmap(input, &request);

	parts_r[0] = request.map;
	parts_r[1] = request.key;
	return state;
}

static void take_all(taker *take, struct slice input)
{
	for (;;) {
		struct slice rest = input, parts[2];

		if (take(&rest, parts) != REQUEST_WHOLE) {
			if (rest.len != input.len)
				abort();
			return;
		}

		struct slice request = slice_make(input.data, input.len - rest.len);
		require_within(parts[0], request);
		require_within(parts[1], request);

		/* However the network cuts a request, its beginning must be waited on. */
		struct slice half = slice_make(request.data, request.len / 2);
		struct slice most = slice_make(request.data, request.len - 1);
		if (take(&half, parts) != REQUEST_PARTIAL || take(&most, parts) != REQUEST_PARTIAL)
			abort();
		input = rest;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	take_all(take_control, slice_make(data, size));
	take_all(take_socketmap, slice_make(data, size));

	return 0;
}
