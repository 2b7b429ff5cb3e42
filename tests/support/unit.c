#include "tests/support/unit.h"

#include <stdio.h>

void assert_mentions(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' is missing from '%s'", part, text);
}

void assert_slice(struct slice got, const char *wanted)
{
	if (!slice_equal(got, slice_of(wanted)))
		fail_msg("got '%.*s', wanted '%s'", SLICE_ARGS(got), wanted);
}

int scratch_setup(void **state)
{
	const char *parent = getenv("TMPDIR");
	char *path;

	if (asprintf(&path, "%s/bloomgate-test-XXXXXX", parent ? parent : "/tmp") < 0)
		return -1;
	*state = path;
	return mkdtemp(path) ? 0 : -1;
}

int scratch_teardown(void **state)
{
	struct error err;
	int result = env_remove(env_system(), *state, &err);

	free(*state);
	return result;
}

uint64_t random_next(uint64_t *seed)
{
	uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);

	mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
	return mixed ^ mixed >> 31;
}

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return random_next(seed) % limit;
}
