#include "tests/store/rigs/rig.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t setting(const char *name, uint64_t usual)
{
	const char *text = getenv(name);
	struct error err;

	if (text && *text)
		assert_ok(parse_count(text, &usual, &err));
	return usual;
}

bool rig_is_soaking(void)
{
	return setting("RIG_SECONDS", 0) > 0;
}

void rig_repeat(uint64_t (*round)(uint64_t seed), unsigned rounds, const char *what)
{
	uint64_t first = setting("RIG_SEED", 1), seed = first, total = 0;
	uint64_t end = env_monotonic(env_system()) + setting("RIG_SECONDS", 0) * SECOND;

	do {
		/* Ahead of the round, since a sanitizer that stops it knows nothing of seeds. */
		printf("seed %" PRIu64 "\n", seed);
		fflush(stdout);
		total += round(seed++);
	} while (rig_is_soaking() ? env_monotonic(env_system()) < end : seed < first + rounds);
	printf("survived %s %s (seeds %" PRIu64 " to %" PRIu64 ")\n", format_count(total).text, what, first, seed - 1);
	require(total > 0);
}

static struct rig *allocate(void)
{
	struct rig *rig = reallocarray(NULL, 1, sizeof(*rig));

	require(rig);
	return rig;
}

struct rig *rig_create(uint64_t seed)
{
	struct rig *rig = allocate();

	*rig = (struct rig){ .seed = seed, .random = seed << 20, .sim = sim_create(seed), .dir = RIG_DIR };
	return rig;
}

struct rig *rig_clone(struct rig *rig)
{
	struct rig *clone = allocate();

	*clone = *rig;
	clone->sim = sim_clone(rig->sim);
	clone->random = random_next(&rig->random);
	clone->store = NULL;
	clone->excuse = NULL;
	clone->errors = 0;
	return clone;
}

void rig_destroy(struct rig **rig)
{
	store_close(&(*rig)->store);
	sim_destroy(&(*rig)->sim);
	free(*rig);
	*rig = NULL;
}

void rig_fail(const struct rig *rig, const char *format, ...)
{
	va_list args;

	fprintf(stderr, "RIG_SEED=%" PRIu64 "%s, after %zu batches: ", rig->seed, rig->scene, rig->model.batch_count);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	/* The failure may lie deep in a call to the store, on any thread, so there is no jumping out of it. */
	abort();
}

void rig_describe(struct rig *rig, const char *format, ...)
{
	size_t len = strlen(rig->scene);
	va_list args;

	va_start(args, format);
	vsnprintf(rig->scene + len, sizeof(rig->scene) - len, format, args);
	va_end(args);
}

bool rig_ok(struct rig *rig, int result)
{
	if (result >= 0)
		return true;
	if (!rig->excuse || !rig->err.text[0] || !strstr(rig->err.text, rig->excuse))
		rig_fail(rig, "an error with no excuse: '%s'", rig->err.text);
	rig->errors++;
	return false;
}

uint64_t rig_random(struct rig *rig, uint64_t limit)
{
	return random_below(&rig->random, limit);
}

struct store_options rig_options(enum store_mode mode)
{
	return (struct store_options){ mode, model_families, MODEL_FAMILIES, 4 * KIB };
}

bool rig_open(struct rig *rig, enum store_mode mode)
{
	struct store_options options = rig_options(mode);

	store_close(&rig->store);
	if (!rig_ok(rig, store_open(sim_env(rig->sim), rig->dir, &options, &rig->store, &rig->err)))
		return false;
	rig_settle(rig);
	return true;
}
