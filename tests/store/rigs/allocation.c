#include "tests/store/rigs/allocation.h"

#include <stdatomic.h>

/* malloc() takes no context, so this has to be a global. */
static struct sim *_Atomic followed;

void allocation_follow(struct sim *sim)
{
	followed = sim;
}

static bool allocation_fails(void)
{
	struct sim *sim = followed;

	if (!sim || sim_try_call(sim, CALL_ALLOCATE) == 0)
		return false;
	errno = ENOMEM;
	return true;
}

#define WRAP(type, name, failure, parameters, arguments) \
	type __real_##name parameters; \
	type __wrap_##name parameters; \
	type __wrap_##name parameters \
	{ \
		return allocation_fails() ? (failure) : __real_##name arguments; \
	}

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(char *, strdup, NULL, (const char *text), (text))
