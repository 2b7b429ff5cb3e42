/* Takes an address out of the audit trail for good. */
#pragma once

#include "blocklist/state/erasures.h"

/*
 * Deletes the records that audit_each() finds for it as sender or recipient, and those with it as their login or scope,
 * and returns once no file holds them. It reads and rewrites the whole trail.
 */
int audit_erase(struct store *store, struct slice address, const char *delimiters, uint64_t *erased_r,
		struct error *err);

/* The digest by which the second finds the address. That spares the records which were made after their erasure. */
int audit_erasure_digest(struct slice address, struct erasure_digest *digest_r, struct error *err);
int audit_erase_by_digest(struct store *store, const struct erasures *erasures, uint64_t *erased_r, struct error *err);
