/* A filter that grows by stages, each larger and stricter than the last, so that together they keep its rate. */
#pragma once

#include "tools/filter/filter.h"

/* Gives a filter that has only its rate the first stage. */
int seen_start(struct filter *filter, struct error *err);

/*
 * Adds the keys in order, and marks each that seemed to be there already. No stage but the last ever changes, so any
 * thread may ask those beforehand: `seen` comes with the answers of the first `probed` stages.
 */
int seen_add(struct filter *filter, size_t probed, const struct key128 *keys, size_t count, bool *seen,
	     struct error *err);
