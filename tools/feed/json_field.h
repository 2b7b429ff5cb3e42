/* One key's value in a JSON object. */
#pragma once

#include "base/json.h"

/* Decodes one JSON value as every reader does: any number is a real, and a string may hold NULs. NULL on error. */
json_t *json_decode(struct slice text, json_error_t *problem_r);

/* The value under that key: as it is spelt, else in any case, else as a path such as `user.email`. NULL if none. */
json_t *json_field_find(json_t *object, struct slice key);

/*
 * Appends the key's decoded text: a string as it is, a number or boolean as JSON spells it, and what an array or object
 * holds with a newline after each value. Returns 1, 0 if the key is missing or null, or -1 if the record is not JSON.
 */
int json_field_text(struct slice record, const char *key, struct buf *text, struct error *err);
