#include "blocklist/state/changes/record.h"

#include "base/coding.h"
#include "base/units.h"

enum { CHANGE_FORMAT = 1 };

void change_record_encode(struct buf *out, const struct change_record *record)
{
	const uint64_t numbers[] = { record->id,     record->time,   record->entries,
				     record->undoes, record->before, record->after };
	const struct slice texts[] = { record->command, record->list,  record->author, record->host,
				       record->reason,  record->scope, record->entry };

	encode_u8(out, CHANGE_FORMAT);
	encode_u8(out, record->kind);
	encode_u8(out, record->from_fleet);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		encode_varint(out, numbers[i]);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		encode_slice(out, texts[i]);
}

int change_record_decode(struct slice bytes, struct change_record *record_r, struct error *err)
{
	uint64_t *numbers[] = { &record_r->id,     &record_r->time,   &record_r->entries,
				&record_r->undoes, &record_r->before, &record_r->after };
	struct slice *texts[] = { &record_r->command, &record_r->list,  &record_r->author, &record_r->host,
				  &record_r->reason,  &record_r->scope, &record_r->entry };
	struct decoder in = { bytes };
	unsigned format = decode_u8(&in), kind = decode_u8(&in);

	if (format > CHANGE_FORMAT)
		return error_code(err, EPROTONOSUPPORT, "a change was logged by a newer release; upgrade bloomgate");
	record_r->kind = kind % CHANGE_KINDS;
	record_r->from_fleet = decode_u8(&in);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		*numbers[i] = decode_varint(&in);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = decode_slice(&in);
	if (in.failed || in.rest.len || !format || kind >= CHANGE_KINDS)
		return error_code(err, EBADMSG, "a record in the log of changes is malformed");
	return 0;
}

json_t *change_record_json(const struct change_record *record)
{
	return json_pack("{sI ss so so so so sI so so so so}", "id", (json_int_t)record->id, "time",
			 format_moment(record->time).text, "author", json_text(record->author), "host",
			 json_text(record->host), "command", json_text(record->command), "list",
			 json_text(record->list), "entries", (json_int_t)record->entries, "reason",
			 json_text_or_null(record->reason), "for", json_text_or_null(record->scope), "entry",
			 json_text_or_null(record->entry), "undid",
			 record->undoes ? json_integer((json_int_t)record->undoes) : json_null());
}

bool author_is_caller(struct slice author, struct slice caller)
{
	if (author.len < caller.len + strlen(" ()") || author.data[author.len - 1] != ')')
		return slice_equal(author, caller);

	struct slice end = slice_skip(author, author.len - caller.len - strlen(" ()"));

	return slice_starts_with(end, slice_of(" (")) && slice_starts_with(slice_skip(end, 2), caller);
}

bool author_is(struct slice author, struct slice name)
{
	return slice_equal(author, name) || author_is_caller(author, name) ||
	       (slice_starts_with(author, name) && slice_starts_with(slice_skip(author, name.len), slice_of(" (")));
}
