#include "blocklist/state/audit/record.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/coding.h"
#include "base/units.h"
#include "blocklist/mail/scope.h"

#define RECORD_VERSION 1
/* A record may end after so many texts, or after any later one; the rest are then empty. */
#define FIRST_TEXTS 7

enum { FLAG_SHADOW = 1, FLAG_BY_HAND = 2, FLAG_SPF = 4 /* the lowest of three bits */ };
enum { TIME_DIGITS = 11, HOST_DIGITS = 7, SEQUENCE_DIGITS = 7, DIGIT_BITS = 5 };

/* Crockford's base 32, which survives being read out over the telephone. */
static const char digits[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

static char *put_digits(char *out, uint64_t value, unsigned count)
{
	while (count--)
		*out++ = digits[value >> count * DIGIT_BITS & 31];
	return out;
}

struct reference reference_format(struct audit_id id)
{
	struct reference reference = { "" };
	char *out = put_digits(reference.text, id.time, TIME_DIGITS);

	*out++ = '-';
	out = put_digits(out, id.host, HOST_DIGITS);
	if (id.sequence) {
		*out++ = '-';
		put_digits(out, id.sequence, (unsigned)(31 - __builtin_clz(id.sequence)) / DIGIT_BITS + 1);
	}
	return reference;
}

static bool parse_digits(struct slice text, uint64_t limit, uint64_t *value_r)
{
	*value_r = 0;
	for (size_t i = 0; i < text.len; i++) {
		char c = ascii_lower(text.data[i]);
		unsigned digit = 0;

		if (c == 'o' || c == 'i' || c == 'l')
			c = c == 'o' ? '0' : '1';
		while (digits[digit] && ascii_lower(digits[digit]) != c)
			digit++;
		if (!digits[digit])
			return false;
		*value_r = *value_r << DIGIT_BITS | digit;
	}
	return text.len && *value_r <= limit;
}

bool reference_parse(struct slice text, struct audit_id *id_r)
{
	enum { SHORTEST = TIME_DIGITS + 1 + HOST_DIGITS };
	uint64_t time, host, sequence = 0;

	if (text.len < SHORTEST || text.len > SHORTEST + 1 + SEQUENCE_DIGITS || text.data[TIME_DIGITS] != '-' ||
	    !parse_digits(slice_make(text.data, TIME_DIGITS), UINT64_MAX, &time) ||
	    !parse_digits(slice_make(text.data + TIME_DIGITS + 1, HOST_DIGITS), UINT32_MAX, &host))
		return false;
	if (text.len > SHORTEST &&
	    (text.data[SHORTEST] != '-' || !parse_digits(slice_skip(text, SHORTEST + 1), UINT32_MAX, &sequence)))
		return false;
	*id_r = (struct audit_id){ time, (uint32_t)sequence, (uint32_t)host };
	return true;
}

struct audit_place audit_place_of(struct audit_id id)
{
	struct audit_place place;

	snprintf(place.text, sizeof(place.text), "%016" PRIx64 "%08" PRIx32 "%08" PRIx32, id.time, id.sequence,
		 id.host);
	return place;
}

void audit_record_encode(struct buf *out, const struct audit_record *record)
{
	const struct slice *texts[] = { AUDIT_RECORD_TEXTS(record) };
	size_t count = COUNT_OF(texts);

	while (count > FIRST_TEXTS && !texts[count - 1]->len)
		count--;
	encode_u8(out, RECORD_VERSION);
	encode_le64(out, record->id.time);
	encode_varint(out, record->id.sequence);
	encode_le32(out, record->id.host);
	encode_varint(out, record->id.time - record->time);
	encode_u8(out, (uint8_t)record->action);
	encode_u8(out, (uint8_t)record->role);
	encode_u8(out, (record->shadow ? FLAG_SHADOW : 0) | (record->by_hand ? FLAG_BY_HAND : 0) |
			       record->mail.spf * FLAG_SPF);
	for (size_t i = 0; i < count; i++)
		encode_slice(out, *texts[i]);
}

/* Bytes after the last field are ignored, so that a field can be added without a new version. */
int audit_record_decode(struct slice bytes, struct audit_record *record_r, struct error *err)
{
	struct slice *texts[] = { AUDIT_RECORD_TEXTS(record_r) };
	struct decoder in = { bytes };
	uint8_t version = decode_u8(&in);

	if (version > RECORD_VERSION)
		return error_set(err, "an audit record has format %u, from a newer bloomgate; upgrade this one",
				 version);
	*record_r = (struct audit_record){ 0 };
	record_r->id.time = decode_le64(&in);
	record_r->id.sequence = (uint32_t)decode_varint(&in);
	record_r->id.host = decode_le32(&in);
	record_r->time = record_r->id.time - decode_varint(&in);

	uint8_t action = decode_u8(&in), role = decode_u8(&in), flags = decode_u8(&in);

	record_r->action = action;
	record_r->role = role;
	record_r->shadow = flags & FLAG_SHADOW;
	record_r->by_hand = flags & FLAG_BY_HAND;
	record_r->mail.spf = flags / FLAG_SPF % 8;
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = i < FIRST_TEXTS || in.rest.len ? decode_slice(&in) : slice_of("");
	if (in.failed || !version || action >= ACTIONS || role >= ROLES_END || __builtin_popcount(role) != 1)
		return error_code(err, EBADMSG, "an audit record is damaged; run bloomgate store repair");
	return 0;
}

struct slice audit_record_matched(const struct audit_record *record)
{
	if (role_is(record->role, TRAIT_IN_HEADER))
		return record->header_address;
	return *(const struct slice *)(const void *)((const char *)&record->mail + role_type(record->role)->field);
}

struct envelope audit_record_mail(const struct audit_record *record, struct slice addresses_r[AUDIT_HEADERS_MAX])
{
	struct envelope mail = record->mail;

	mail.from = mail.headers = (struct header_addresses){ addresses_r };
	if (record->from.len)
		addresses_r[mail.headers.count++] = record->from;
	if (record->header_address.len && !slice_equal(record->header_address, record->from))
		addresses_r[mail.headers.count++] = record->header_address;
	mail.from.count = record->role == ROLE_FROM ? mail.headers.count : record->from.len > 0;
	for (size_t i = 0; i < COUNT_OF(record->other_headers) && record->other_headers[i].len; i++)
		addresses_r[mail.headers.count++] = record->other_headers[i];
	return mail;
}

bool audit_record_is_for(const struct audit_record *record, struct slice scope)
{
	return !scope.len || scope_holds(scope, record->mail.recipient) || scope_holds(scope, record->mailbox);
}

json_t *audit_record_json(const struct audit_record *record, bool confined)
{
	struct slice list = confined && record->because_of.len ? slice_of("") : record->list;
	struct slice login = confined ? slice_of("") : record->mail.login;

	return json_pack("{ss ss so so so ss so so ss so so sb sb so so so so ss? so so so}", "reference",
			 reference_format(record->id).text, "time", format_moment(record->time).text, "client",
			 json_text(record->mail.client), "sender", json_text(record->mail.sender), "recipient",
			 json_text(record->mail.recipient), "action", action_name(record->action), "list",
			 json_text_or_null(list), "entry", json_text_or_null(record->entry), "matched",
			 role_type(record->role)->name, "header_address", json_text_or_null(record->header_address),
			 "queue_id", json_text_or_null(record->mail.queue_id), "by_hand", record->by_hand, "shadow",
			 record->shadow, "client_name", json_text_or_null(record->mail.client_name), "helo",
			 json_text_or_null(record->mail.helo), "login", json_text_or_null(login), "for",
			 json_text_or_null(record->scope), "spf", spf_result_name(record->mail.spf), "from",
			 json_text_or_null(record->from), "mailbox", json_text_or_null(record->mailbox), "because_of",
			 json_text_or_null(record->because_of));
}
