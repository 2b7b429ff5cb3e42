/* Failing allocations. A program that uses this is linked with --wrap for each allocator: see mk/soak.mk. */
#pragma once

#include "tests/store/rigs/sim.h"

/* From now on each allocation is a CALL_ALLOCATE of that machine, until this is called with NULL. */
void allocation_follow(struct sim *sim);
