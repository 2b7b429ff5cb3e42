/* Lookups in our filter and in Debian's libbloom: the same keys and rate, with hashing on both sides. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/cpu.h"
#include "bench/common/measure.h"
#include "store/bloom/bloom.h"

/* libbloom uses the same names as we do, so its header is read under others and its code is found at run time. */
#define bloom libbloom
#define bloom_init libbloom_init
#define bloom_add libbloom_add
#define bloom_free libbloom_free
#include <bloom.h>
#undef bloom
#undef bloom_init
#undef bloom_add
#undef bloom_free

#define RATE 0.01
#define BATCH 1024
#define MOST_RUNS 15
#define KEY_SIZE 24

struct filters {
	struct bloom ours;
	struct libbloom theirs;
	__typeof__(libbloom_add) *add;
	__typeof__(bloom_check) *check;
};

/* Keys are 24 bytes of text, as a short address is. They are made a batch at a time, outside the timing. */
struct batch {
	char keys[BATCH][KEY_SIZE];
};

static void make_key(char *key, uint64_t number)
{
	memcpy(key, "0000000000@mail.example.", KEY_SIZE); /* NOLINT(bugprone-not-null-terminated-result) */
	for (int at = 9; at >= 0; at--, number /= 10)
		key[at] = (char)('0' + number % 10);
}

static void hash_batch(const struct batch *batch, struct key128 *keys_r)
{
	for (size_t i = 0; i < BATCH; i++)
		keys_r[i] = bloom_hash(slice_make(batch->keys[i], KEY_SIZE));
}

static void ask_theirs(struct filters *filters, const struct batch *batch, bool *maybe_r)
{
	for (size_t i = 0; i < BATCH; i++)
		maybe_r[i] = filters->check(&filters->theirs, batch->keys[i], KEY_SIZE);
}

static void ask_singly(struct filters *filters, const struct batch *batch, bool *maybe_r)
{
	for (size_t i = 0; i < BATCH; i++)
		maybe_r[i] = bloom_may_contain(&filters->ours, bloom_hash(slice_make(batch->keys[i], KEY_SIZE)));
}

static void ask_batched(struct filters *filters, const struct batch *batch, bool *maybe_r)
{
	struct key128 keys[BATCH];

	hash_batch(batch, keys);
	bloom_probe_many(&filters->ours, keys, BATCH, maybe_r);
}

static const struct side {
	const char *name;
	void (*ask)(struct filters *filters, const struct batch *batch, bool *maybe_r);
	bool avx2;
} sides[] = {
	{ "libbloom", ask_theirs },
	{ "portable, one at a time", ask_singly },
	{ "AVX2, one at a time", ask_singly, true },
	{ "portable, batched", ask_batched },
	{ "AVX2, batched", ask_batched, true },
};

static void *find(void *library, const char *name)
{
	void *found = library ? dlsym(library, name) : NULL;
	struct error err;

	measure_check(found ? 0 : error_set(&err, "libbloom: %s", dlerror()), &err);
	return found;
}

/* Both get the keys with even numbers. */
static void fill(struct filters *filters, uint64_t count)
{
	void *library = dlopen("libbloom.so", RTLD_NOW | RTLD_LOCAL);
	__typeof__(libbloom_init) *init = find(library, "bloom_init");
	struct key128 keys[BATCH];
	struct batch batch;
	struct error err;

	filters->add = find(library, "bloom_add");
	filters->check = find(library, "bloom_check");
	if (count > INT_MAX / 10 || init(&filters->theirs, (int)count, RATE))
		measure_check(error_set(&err, "libbloom cannot hold that many keys"), &err);
	measure_check(bloom_init(&filters->ours, bloom_shape_for(count, RATE), &err), &err);
	for (uint64_t done = 0; done < count; done += BATCH) {
		for (size_t i = 0; i < BATCH; i++) {
			make_key(batch.keys[i], 2 * (done + i));
			filters->add(&filters->theirs, batch.keys[i], KEY_SIZE);
		}
		hash_batch(&batch, keys);
		bloom_add_many(&filters->ours, keys, BATCH);
	}
}

struct outcome {
	double per_second, hit_rate;
};

static struct outcome look_up(struct filters *filters, const struct side *side, uint64_t lookups, bool present)
{
	struct batch batch;
	bool maybe[BATCH];
	double seconds = 0, hits = 0;

	filters->ours.avx2 = side->avx2;
	for (uint64_t done = 0; done < lookups; done += BATCH) {
		for (size_t i = 0; i < BATCH; i++)
			make_key(batch.keys[i], 2 * (done + i) + !present);

		double began = measure_now();

		side->ask(filters, &batch, maybe);
		seconds += measure_now() - began;
		for (size_t i = 0; i < BATCH; i++)
			hits += maybe[i];
	}
	return (struct outcome){ (double)lookups / seconds, hits / (double)lookups };
}

static struct outcome median_outcome(struct filters *filters, const struct side *side, uint64_t lookups, bool present)
{
	uint64_t runs = measure_setting("BENCH_RUNS", 3);
	double speeds[MOST_RUNS];
	struct outcome outcome;
	size_t done = 0;

	do {
		outcome = look_up(filters, side, lookups, present);
		speeds[done++] = outcome.per_second;
	} while (done < runs && done < MOST_RUNS);
	outcome.per_second = measure_median(speeds, done);
	return outcome;
}

/* As the loader does: keys in the order of their first half. */
static void time_sorted_adds(struct bloom *bloom, uint64_t count)
{
	struct key128 keys[BATCH];
	double seconds = 0;

	for (uint64_t done = 0; done < count; done += BATCH) {
		for (size_t i = 0; i < BATCH; i++)
			keys[i] = (struct key128){ UINT64_MAX / count * (done + i), measure_key(done + i).low };

		double began = measure_now();

		bloom_add_many(bloom, keys, BATCH);
		seconds += measure_now() - began;
	}
	printf("adding sorted digests: %.1f ns each\n", seconds * 1e9 / (double)count);
}

int main(void)
{
	uint64_t count = (measure_setting("BENCH_BLOOM_KEYS", 100000000) + BATCH - 1) / BATCH * BATCH;
	uint64_t lookups = count < 10000 * BATCH ? count : 10000 * BATCH;
	struct outcome absent[COUNT_OF(sides)], present[COUNT_OF(sides)];
	struct filters filters = { 0 };
	struct error err;
	size_t last = 0;

	fill(&filters, count);
	printf("%ju keys at a rate of %g: %.3f bytes a key, and %.3f in libbloom\n", (uintmax_t)count, RATE,
	       (double)bloom_size(filters.ours.shape) / (double)count, filters.theirs.bytes / (double)count);
	printf("%-24s %18s %18s %16s\n", "", "absent, M/s", "present, M/s", "false positives");
	for (size_t i = 0; i < COUNT_OF(sides); i++) {
		if (sides[i].avx2 && !cpu_has_avx2())
			continue;
		absent[i] = median_outcome(&filters, &sides[i], lookups, false);
		present[i] = median_outcome(&filters, &sides[i], lookups, true);
		measure_check(present[i].hit_rate < 1 ? error_set(&err, "%s missed a key", sides[i].name) : 0, &err);
		printf("%-24s %18.1f %18.1f %15.3f%%\n", sides[i].name, absent[i].per_second / 1e6,
		       present[i].per_second / 1e6, 100 * absent[i].hit_rate);
		last = i;
	}
	measure_report("batched lookups of absent keys over libbloom's", absent[last].per_second / absent[0].per_second,
		       5, true);
	measure_report("batched lookups of present keys over libbloom's",
		       present[last].per_second / present[0].per_second, 5, true);
	time_sorted_adds(&filters.ours, count);
	bloom_free(&filters.ours);
	return 0;
}
