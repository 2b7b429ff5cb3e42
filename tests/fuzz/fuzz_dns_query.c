/* The queries that the zones are asked, and the frame of their replies. */
#include "base/words.h"
#include "milter/sockets/dns_message.h"
#include "tests/fuzz/fuzz.h"

static void require(bool holds)
{
	if (!holds)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buf_free) struct buf reply = { 0 };
	struct dns_query query, again;
	int code = dns_query_read(slice_make(data, size), &query);

	require((code == DNS_NO_REPLY) == (size < NS_HFIXEDSZ || data[2] & 0x80));
	if (code == DNS_NO_REPLY)
		return 0;
	require(code != ns_r_noerror || query.question.len == query.name.len + (query.name.len ? 6 : 5));
	require(!query.name.len || consists_of(query.name, "abcdefghijklmnopqrstuvwxyz0123456789-_.?"));
	require(query.name.len <= 253 && query.udp_limit <= (query.has_edns ? DNS_UDP_MAX : NS_PACKETSZ));
	dns_reply_begin(&reply, &query);
	if (code == ns_r_noerror) {
		size_t record = dns_record_begin(&reply, ns_s_an, 0, ns_t_txt, 1);

		dns_append_text(&reply, slice_make(data, smaller(size, 2000)));
		dns_record_end(&reply, record);
	}
	dns_reply_end(&reply, &query, code, query.udp_limit);
	require(reply.len <= query.udp_limit && (code == ns_r_noerror || reply.len <= size));

	/* A reply is never answered. Without its mark, it reads as the same query. */
	require(dns_query_read(buf_slice(&reply), &again) == DNS_NO_REPLY);
	reply.data[2] &= 0x7f;
	require(code != ns_r_noerror || (dns_query_read(buf_slice(&reply), &again) == ns_r_noerror &&
					 slice_equal(again.name, query.name) && again.has_edns == query.has_edns));
	return 0;
}
