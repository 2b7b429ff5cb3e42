#include "base/json.h"

#include "base/text.h"
#include "base/units.h"

json_t *json_text(struct slice text)
{
	AUTO(buf_free) struct buf mended = { 0 };

	text_mend(&mended, text);
	return mended.failed ? NULL : json_stringn_nocheck(buf_slice(&mended).data, mended.len);
}

struct slice json_get_text(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_string(value) ? slice_make(json_string_value(value), json_string_length(value)) : slice_of("");
}

static int append_part(const char *part, size_t len, void *out)
{
	buf_append(out, part, len);
	return 0;
}

json_t *json_with(json_t *object, json_t *more)
{
	if (json_object_update_new(object, more) == 0)
		return object;
	json_decref(object);
	return NULL;
}

json_t *json_then(json_t *array, json_t *item)
{
	if (json_array_append_new(array, item) == 0)
		return array;
	json_decref(array);
	return NULL;
}

void json_append_line(struct buf *out, const json_t *value)
{
	if (json_dump_callback(value, append_part, out, JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12)) <
	    0)
		out->failed = true;
	buf_append_char(out, '\n');
}

bool json_says(const json_t *object, const char *key, const char *word)
{
	return slice_is_word(json_get_text(object, key), word);
}

int json_merge(json_t *object, json_t *more, struct error *err)
{
	return json_object_update_new(object, more) < 0 ? error_no_memory(err) : 0;
}

int json_push(json_t *array, json_t *value, struct error *err)
{
	return json_array_append_new(array, value) < 0 ? error_no_memory(err) : 0;
}

json_t *json_moment(uint64_t moment)
{
	return moment ? json_string(format_moment(moment).text) : json_null();
}
