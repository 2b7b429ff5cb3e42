/* Keeps the audit trail within `max-size`. `keep` is the store's time to live. */
#pragma once

#include "blocklist/gate.h"

/* What the trail takes on disk, counting its share of the WAL. */
uint64_t audit_size(struct store *store);

/* If it takes over `max_size`, drops the oldest records, down to about three quarters of that, and returns 1. */
int audit_shrink(struct store *store, uint64_t max_size, const atomic_bool *stop, struct error *err);

/* A thread that does so under the gate's configuration. */
struct audit_upkeep;

int audit_upkeep_start(struct gate *gate, struct audit_upkeep **upkeep_r, struct error *err);
/* Prompt: if it is shrinking the trail, it calls store_interrupt(). */
void audit_upkeep_stop(struct audit_upkeep **upkeep);
