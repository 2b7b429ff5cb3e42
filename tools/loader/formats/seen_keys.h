/* The keys that a table has had so far, since only the first line for each counts. */
#pragma once

#include "base/error.h"
#include "base/slice.h"
#include "store/common/key128.h"

/* { 0 } is empty. It holds a hash of 128 bits for each. */
struct seen_keys {
	struct key128 *slots;
	size_t count, capacity;
};

bool seen_keys_has(const struct seen_keys *seen, struct slice key);
/* Returns 1 if the key is new, 0 if it was there, -1 on error. */
int seen_keys_add(struct seen_keys *seen, struct slice key, struct error *err);
void seen_keys_free(struct seen_keys *seen);
