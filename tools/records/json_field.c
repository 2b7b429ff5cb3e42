#include "tools/records/json_field.h"

#include "base/json.h"
#include "tools/feed/words.h"

/* Jansson refuses an integer past 64 bits, which must not cost a record for the sake of its id. */
#define DECODING (JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

static json_t *find_member(json_t *object, struct slice key)
{
	json_t *value = json_object_getn(object, key.data, key.len);
	const char *name;

	if (value)
		return value;
	json_object_foreach(object, name, value)
		if (same_name(trim_blanks(slice_of(name)), key))
			return value;
	return NULL;
}

static json_t *find_path(json_t *object, struct slice key)
{
	json_t *value;

	while (!(value = find_member(object, key))) {
		struct slice step;

		if (!has_char(key, '.') || !slice_next_word(&key, ".", &step) || !key.len)
			return NULL;
		object = find_member(object, step);
		key = slice_skip(key, key.data[0] == '.');
	}
	return value;
}

static void append_value(struct buf *text, json_t *value)
{
	const char *name;
	json_t *inner;
	size_t i;

	if (json_is_string(value))
		buf_append(text, json_string_value(value), json_string_length(value));
	else if (json_is_number(value))
		buf_printf(text, "%.16g", json_number_value(value));
	else if (json_is_boolean(value))
		buf_append_string(text, json_is_true(value) ? "true" : "false");
	json_array_foreach(value, i, inner) {
		append_value(text, inner);
		buf_append_char(text, '\n');
	}
	json_object_foreach(value, name, inner) {
		append_value(text, inner);
		buf_append_char(text, '\n');
	}
}

int json_field_text(struct slice record, const char *key, struct buf *text, struct error *err)
{
	json_error_t problem;
	json_t *object = json_loadb(record.data, record.len, DECODING, &problem);

	if (!object)
		return error_set(err, "this is not JSON: %s", problem.text);
	json_t *value = find_path(object, slice_of(key));
	bool found = value && !json_is_null(value);

	if (found)
		append_value(text, value);
	json_decref(object);
	return buf_check(text, err) < 0 ? -1 : found;
}
