/* A filter that grows by layers, each larger and stricter than the last, so that their rates sum to less than its own.
 */
#pragma once

#include "tools/filter/filter.h"

/* Gives a filter that has only its rate the first layer. */
int seen_start(struct filter *filter, struct error *err);

/* Adds the keys in order, and says of each whether it seemed to be there already. */
int seen_add(struct filter *filter, const struct key128 *keys, size_t count, bool *seen_r, struct error *err);
