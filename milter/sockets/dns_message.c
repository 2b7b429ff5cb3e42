#include "milter/sockets/dns_message.h"

#include "base/coding.h"

enum { FLAG_REPLY = 0x8000, FLAG_OPCODE = 0x7800, FLAG_AUTHORITY = 0x400, FLAG_CUT = 0x200, FLAGS_ECHOED = 0x7910 };
enum { COUNTS_AT = 4, OPT_BYTES = 11 };

static uint16_t decode_be16(struct decoder *in)
{
	struct slice bytes = decode_bytes(in, 2);

	return bytes.len ? load_be16(bytes.data) : 0;
}

/* The first name of a packet has nothing to point back to, so it is never compressed. */
static bool read_question(struct decoder *in, struct dns_query *query)
{
	/* What each character from the hyphen on becomes. */
	static const char folded[] = "-??0123456789???????abcdefghijklmnopqrstuvwxyz????_?abcdefghijklmnopqrstuvwxyz";
	const char *start = in->rest.data;
	size_t len = 0;

	for (size_t size; (size = decode_u8(in));) {
		struct slice label = decode_bytes(in, size);

		if (in->failed || size > NS_MAXLABEL || len + size + 1 >= NS_MAXCDNAME)
			return false;
		for (size_t i = 0; i < size; i++) {
			uint8_t at = (uint8_t)(label.data[i] - '-');

			query->text[len + i] = (char)(at < sizeof(folded) - 1 ? folded[at] : '?');
		}
		len += size;
		query->text[len++] = '.';
	}
	query->name = slice_make(query->text, len ? len - 1 : 0);
	query->type = decode_be16(in);
	query->class = decode_be16(in);
	query->question = slice_make(start, in->failed ? 0 : (size_t)(in->rest.data - start));
	return !in->failed;
}

/* Only the record of EDNS says anything to us. Returns the code that the query gets for it. */
static int read_record(struct decoder *in, bool is_additional, struct dns_query *query)
{
	size_t size = decode_u8(in);
	bool at_root = !size;

	for (; size && size <= NS_MAXLABEL; size = decode_u8(in))
		decode_bytes(in, size);
	in->failed |= size && size < NS_CMPRSFLGS;
	decode_bytes(in, size != 0);

	uint16_t type = decode_be16(in), room = decode_be16(in), version = decode_be16(in) & 0xff;
	uint16_t flags = decode_be16(in);
	struct decoder options = { decode_bytes(in, decode_be16(in)) };

	if (in->failed || type != ns_t_opt)
		return in->failed ? ns_r_formerr : ns_r_noerror;
	while (options.rest.len && !options.failed) {
		decode_be16(&options);
		decode_bytes(&options, decode_be16(&options));
	}
	in->failed = options.failed || query->has_edns || !at_root || !is_additional;
	query->has_edns = true;
	query->dnssec_ok = flags & NS_OPT_DNSSEC_OK;
	query->udp_limit = room < NS_PACKETSZ ? NS_PACKETSZ : smaller(room, DNS_UDP_MAX);
	return version ? ns_r_badvers : ns_r_noerror;
}

int dns_query_read(struct slice packet, struct dns_query *query_r)
{
	struct decoder in = { packet };
	int code = ns_r_noerror;

	memset(query_r, 0, offsetof(struct dns_query, text));
	query_r->udp_limit = NS_PACKETSZ;
	query_r->id = decode_be16(&in);
	query_r->flags = decode_be16(&in);

	size_t questions = decode_be16(&in), others = decode_be16(&in);

	others += decode_be16(&in);

	size_t records = others + decode_be16(&in);

	if (in.failed || (query_r->flags & FLAG_REPLY))
		return DNS_NO_REPLY;
	in.failed = questions != 1 || !read_question(&in, query_r);
	for (size_t i = 0; i < records && !in.failed; i++)
		code |= read_record(&in, i >= others, query_r);
	if (in.failed || in.rest.len)
		return ns_r_formerr;
	return query_r->flags & FLAG_OPCODE ? ns_r_notimpl : code;
}

static void count_record(struct buf *reply, ns_sect section)
{
	char *count = reply->failed ? NULL : reply->data + COUNTS_AT + 2 * (size_t)section;

	if (count)
		save_be16(count, load_be16(count) + 1);
}

void dns_reply_begin(struct buf *reply, const struct dns_query *query)
{
	buf_clear(reply);
	encode_be32(reply, (uint32_t)query->id << 16);
	encode_be64(reply, (uint64_t)(query->question.len != 0) << 48);
	buf_append_slice(reply, query->question);
}

size_t dns_record_begin(struct buf *reply, ns_sect section, size_t owner_at, ns_type type, uint32_t ttl)
{
	count_record(reply, section);
	dns_append_pointer(reply, owner_at);
	encode_be32(reply, (uint32_t)type << 16 | ns_c_in);
	encode_be32(reply, ttl);
	encode_be16(reply, 0);
	return reply->len;
}

void dns_record_end(struct buf *reply, size_t record)
{
	if (!reply->failed)
		save_be16(reply->data + record - 2, (uint16_t)(reply->len - record));
}

void dns_reply_end(struct buf *reply, const struct dns_query *query, int code, size_t limit)
{
	unsigned flags = FLAG_REPLY | (query->flags & FLAGS_ECHOED) | (code & 0xf);

	if (code == ns_r_noerror || code == ns_r_nxdomain)
		flags |= FLAG_AUTHORITY;
	if (reply->len + (query->has_edns ? OPT_BYTES : 0) > limit) {
		dns_reply_begin(reply, query);
		flags |= FLAG_CUT;
	}
	if (query->has_edns) {
		count_record(reply, ns_s_ar);
		encode_u8(reply, 0);
		encode_be32(reply, ns_t_opt << 16 | DNS_UDP_MAX);
		encode_be32(reply, (uint32_t)code >> 4 << 24 | (query->dnssec_ok ? NS_OPT_DNSSEC_OK : 0));
		encode_be16(reply, 0);
	}
	if (reply->failed)
		buf_clear(reply);
	else
		save_be16(reply->data + 2, (uint16_t)flags);
}

void dns_append_name(struct buf *reply, const char *name)
{
	for (struct slice rest = slice_of(name), label; slice_next_word(&rest, ".", &label);)
		dns_append_text(reply, label);
	encode_u8(reply, 0);
}

/* A label's length stands where the text has a dot, so places in the two agree. */
void dns_append_pointer(struct buf *reply, size_t at)
{
	encode_be16(reply, (uint16_t)(NS_CMPRSFLGS << 8 | (NS_HFIXEDSZ + at)));
}

void dns_append_text(struct buf *reply, struct slice text)
{
	for (size_t len; (len = smaller(text.len, UINT8_MAX)); text = slice_skip(text, len)) {
		encode_u8(reply, (uint8_t)len);
		buf_append(reply, text.data, len);
	}
}
