/* Keeps the audit trail within `max-size`. `keep` is the store's time to live. */
#pragma once

#include "blocklist/state/db.h"

/* What the trail takes on disk, counting its share of the WAL. */
uint64_t audit_size(struct store *store);

/* If it takes over `max_size`, drops the oldest records, down to about three quarters of that, and returns 1. */
int audit_shrink(struct store *store, uint64_t max_size, const atomic_bool *stop, struct error *err);

/* A thread that does so under the db's configuration. */
struct audit_trimmer;

/* On failure too, it must be stopped. */
int audit_trimmer_start(struct db *db, struct audit_trimmer **trimmer_r, struct error *err);
/* Prompt: if it is shrinking the trail, it calls store_interrupt(). */
void audit_trimmer_stop(struct audit_trimmer **trimmer);
