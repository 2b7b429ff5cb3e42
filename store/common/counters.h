/* What lookups have cost since the store was opened. Added to with relaxed atomics, once a batch where possible. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

struct read_counters {
	_Atomic uint64_t filter_probes;
	_Atomic uint64_t filter_hits; /* probes that said maybe */
	_Atomic uint64_t false_positives; /* hits whose key was not there */
	_Atomic uint64_t block_reads; /* from files, for lookups and scans; not for compaction or warming */
};

static inline void counter_add(_Atomic uint64_t *counter, uint64_t amount)
{
	if (amount)
		atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}
