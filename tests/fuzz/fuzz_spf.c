/* The input as the reply to every query, and as a sender on one line and the terms of every domain's record after it.
 */
#include "base/arena.h"
#include "base/coding.h"
#include "base/words.h"
#include "blocklist/verdict/spf/answer.h"
#include "blocklist/verdict/spf/spf.h"
#include "tests/fuzz/fuzz.h"

struct resolver {
	struct slice reply, terms;
	struct arena arena;
	unsigned lookups;
};

static enum dns_state look_up(void *context, const char *name, ns_type type, struct slice *records_r)
{
	struct resolver *resolver = context;
	AUTO(buf_free) struct buf records = { 0 }, text = { 0 };
	uint32_t ttl;

	/* The record, and ten terms with ten hosts each. A term whose macros take the last ones is not looked up. */
	if (++resolver->lookups > 111 || strlen(name) > 253 || strstr(name, ".."))
		abort();
	buf_append_string(&text, "v=spf1 ");
	buf_append_slice(&text, resolver->terms);
	if (resolver->reply.len && !answer_read(resolver->reply, type, &records, &ttl))
		return DNS_FAILED;
	if (!resolver->reply.len)
		encode_slice(&records, type == ns_t_txt ? buf_slice(&text)
							: slice_make("mail.example.org", type == ns_t_a ? 4 : 16));
	*records_r = arena_text(&resolver->arena, buf_slice(&records));
	return DNS_ANSWERED;
}

static void check(struct resolver resolver, const char *client, struct slice sender)
{
	const struct envelope mail = { slice_of(client), .helo = sender, .sender = sender };

	if (!spf_result_name(spf_check(&mail, look_up, &resolver)))
		abort();
	arena_free(&resolver.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice rest = slice_make(data, size), sender = slice_of("");

	check((struct resolver){ rest }, "192.0.2.1", slice_of("ann@one.example"));
	take_line(&rest, &sender);
	check((struct resolver){ .terms = rest }, size % 2 ? "192.0.2.1" : "2001:db8::1", sender);
	return 0;
}
