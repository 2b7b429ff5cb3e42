/* Takes an address out of the audit trail for good. */
#pragma once

#include "store/store.h"

/*
 * Deletes the records that audit_each() finds for it as sender or recipient, and those with it as their login or scope,
 * and returns once no file holds them. It reads and rewrites the whole trail.
 */
int audit_erase(struct store *store, struct slice address, const char *delimiters, uint64_t *erased_r,
		struct error *err);
