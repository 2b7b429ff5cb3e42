/* Jansson, for text that may not be UTF-8. */
#pragma once

#include <jansson.h>

#include "base/buf.h"

/* A string, in which bytes that are not UTF-8 become U+FFFD. NULL if memory runs out. */
json_t *json_text(struct slice text);

static inline json_t *json_text_or_null(struct slice text)
{
	return text.len ? json_text(text) : json_null();
}

/* As format_moment() spells it, or null for 0. */
json_t *json_moment(uint64_t moment);

/* The string under that key; empty if there is none. */
struct slice json_get_text(const json_t *object, const char *key);

/* Likewise NULL, 0 and false. */
static inline const char *json_get_string(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static inline uint64_t json_get_count(const json_t *object, const char *key)
{
	return (uint64_t)json_integer_value(json_object_get(object, key));
}

static inline bool json_get_flag(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

/* Whether the string under that key is the word, in any ASCII case. */
bool json_says(const json_t *object, const char *key, const char *word);
/* Each takes over the value, in which NULL counts as lack of memory. The first copies its keys to the object. */
int json_merge(json_t *object, json_t *more, struct error *err);
int json_push(json_t *array, json_t *value, struct error *err);
/* Each takes over both values, and gives the first, or NULL if either is. */
json_t *json_with(json_t *object, json_t *more);
json_t *json_then(json_t *array, json_t *item);
/* Appends the value as one line of ASCII, with its newline. NULL counts as a failed allocation. */
void json_append_line(struct buf *out, const json_t *value);
