/* The conditions of --where. */
#pragma once

#include "tools/loader/content/sink.h"

/* Each is a bit of a mask. */
#define WHERE_MAX 64

int where_check(const struct feed_options *options, struct error *err);

/* The column that a condition names. */
struct slice where_column(const char *condition);
/* Whether `wanted` is the column's name, the end of its path, or its `number`, which is 0 for a JSON key. */
bool column_answers_to(struct slice name, size_t number, struct slice wanted);

/* The conditions that are about that column. */
uint64_t where_about(const struct feed_options *options, struct slice name, size_t number);
/* Whether the value meets any of those conditions. */
bool where_meets(const struct feed_options *options, uint64_t conditions, struct slice value);
