#include "blocklist/verdict/spf/answer.h"

#include "base/coding.h"
#include "base/words.h"

/* In seconds. A domain that publishes its first record should not wait a day to be believed. */
enum { TTL_MAX = 86400, NEGATIVE_TTL_MAX = 3600 };

static bool read_text(struct slice data, struct buf *records)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct decoder in = { data };

	while (in.rest.len && !in.failed)
		buf_append_slice(&text, decode_bytes(&in, decode_u8(&in)));
	if (slice_is_word(before_first(buf_slice(&text), ' '), "v=spf1"))
		encode_slice(records, buf_slice(&text));
	return !in.failed && !text.failed;
}

static bool read_record(ns_msg message, const ns_rr *record, struct buf *records)
{
	struct slice data = slice_make(record->rdata, record->rdlength);
	size_t preference = record->type == ns_t_mx ? 2 : 0;
	char name[NS_MAXDNAME];

	if (record->type == ns_t_txt)
		return read_text(data, records);
	if (record->type == ns_t_a || record->type == ns_t_aaaa) {
		encode_slice(records, data);
		return data.len == (record->type == ns_t_a ? NS_INADDRSZ : NS_IN6ADDRSZ);
	}
	if (data.len <= preference || ns_name_uncompress(ns_msg_base(message), ns_msg_end(message),
							 record->rdata + preference, name, sizeof(name)) < 0)
		return false;
	encode_slice(records, slice_of(name));
	return true;
}

/* RFC 2308: that there is nothing may be remembered only for as long as an SOA record says. */
static uint32_t negative_ttl(ns_msg *message)
{
	ns_rr record;

	for (int i = 0; ns_parserr(message, ns_s_ns, i, &record) == 0; i++)
		if (record.type == ns_t_soa && record.rdlength >= 4)
			return (uint32_t)smaller(smaller(record.ttl, NEGATIVE_TTL_MAX),
						 load_be32(record.rdata + record.rdlength - 4));
	return 0;
}

bool answer_read(struct slice reply, ns_type type, struct buf *records, uint32_t *ttl_r)
{
	bool found = false;
	ns_msg message;
	ns_rr record;

	*ttl_r = TTL_MAX;
	if (!reply.len || ns_initparse((const uint8_t *)reply.data, (int)reply.len, &message) < 0)
		return false;

	int code = ns_msg_getflag(message, ns_f_rcode);

	/* The resolver has followed any CNAME, so the records' owners need no second look. */
	for (int i = 0; i < ns_msg_count(message, ns_s_an); i++) {
		if (ns_parserr(&message, ns_s_an, i, &record) < 0 ||
		    (record.type == type && !read_record(message, &record, records)))
			return false;
		found |= record.type == type;
		*ttl_r = (uint32_t)smaller(*ttl_r, record.ttl);
	}
	if (!found)
		*ttl_r = (uint32_t)smaller(*ttl_r, negative_ttl(&message));
	return (code == ns_r_noerror || code == ns_r_nxdomain) && !records->failed;
}
