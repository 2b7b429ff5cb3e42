/* One key's value in a JSON object. */
#pragma once

#include "base/buf.h"

/*
 * The key is found as it is spelt, else in any case, else as a path such as `user.email`.
 * Appends the key's decoded text: a string as it is, a number or boolean as JSON spells it, and what an array or object
 * holds with a newline after each value. Returns 1, 0 if the key is missing or null, or -1 if the record is not JSON.
 */
int json_field_text(struct slice record, const char *key, struct buf *text, struct error *err);
