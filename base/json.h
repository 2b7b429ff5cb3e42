/* Jansson, for text that may not be UTF-8. */
#pragma once

#include <jansson.h>

#include "base/buf.h"

/* A string, in which bytes that are not UTF-8 become U+FFFD. NULL if memory runs out. */
json_t *json_text(struct slice text);

/* The string under that key; empty if there is none. */
struct slice json_get_text(const json_t *object, const char *key);

/* Appends the value as one line of ASCII, with its newline. NULL counts as a failed allocation. */
void json_append_line(struct buf *out, const json_t *value);
