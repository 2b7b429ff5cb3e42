/* Failing allocations. A program that uses this is linked with --wrap for each allocator: see mk/soak.mk. */
#pragma once

#include "tests/store/rigs/sim.h"

/* For one thread at a time. */
struct allocations {
	struct sim *sim;
	const void *only_site; /* if not NULL, allocations from anywhere else are left alone */
	const void *sites[256]; /* the places in the code that have allocated */
	size_t site_count;
};

/* From now on each allocation is a CALL_ALLOCATE of the machine, until this is called with NULL. */
void allocation_follow(struct allocations *allocations);
