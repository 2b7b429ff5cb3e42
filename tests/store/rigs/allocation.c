#include "tests/store/rigs/allocation.h"

#include <stdatomic.h>

/* malloc() takes no context, so this has to be a global. */
static struct allocations *_Atomic followed;

void allocation_follow(struct allocations *allocations)
{
	followed = allocations;
}

static void note_site(struct allocations *allocations, const void *site)
{
	for (size_t i = 0; i < allocations->site_count; i++)
		if (allocations->sites[i] == site)
			return;
	if (allocations->site_count < COUNT_OF(allocations->sites))
		allocations->sites[allocations->site_count++] = site;
}

static bool allocation_fails(const void *site)
{
	struct allocations *allocations = followed;

	if (!allocations || (allocations->only_site && allocations->only_site != site))
		return false;
	note_site(allocations, site);
	if (sim_try_call(allocations->sim, CALL_ALLOCATE) == 0)
		return false;
	errno = ENOMEM;
	return true;
}

#define WRAP(type, name, failure, parameters, arguments) \
	type __real_##name parameters; \
	type __wrap_##name parameters; \
	type __wrap_##name parameters \
	{ \
		return allocation_fails(__builtin_return_address(0)) ? (failure) : __real_##name arguments; \
	}

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(char *, strdup, NULL, (const char *text), (text))
