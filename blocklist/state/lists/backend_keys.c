/* The `md5` backend's set: every key of a run, in order, with a directory by leading bits. */
#include "blocklist/state/lists/set.h"

#include "store/common/key_number.h"

/* On average. They fill one cache line. */
#define KEYS_PER_BUCKET 4

struct digest_set {
	struct key128 *keys;
	uint8_t *states;
	uint64_t *starts; /* where each bucket's keys begin, and then where the last one's end */
	uint64_t buckets, count;
	uint64_t started; /* how many of `starts` are set */
};

static uint64_t buckets_for(const struct run_stats *stats)
{
	return stats->keys / KEYS_PER_BUCKET + 1;
}

static uint64_t bucket_of(const struct digest_set *set, struct key128 key)
{
	return (uint64_t)((uint128)key.high * set->buckets >> 64);
}

static uint64_t digest_set_memory(const struct run_stats *stats)
{
	return stats->keys * (sizeof(struct key128) + 1) + (buckets_for(stats) + 1) * sizeof(uint64_t);
}

static int lay_out(void *memory, const struct run_stats *stats, struct error *err)
{
	struct digest_set *set = memory;

	set->buckets = buckets_for(stats);
	set->keys = (void *)((char *)memory + SET_HEAD);
	set->starts = (uint64_t *)(set->keys + stats->keys);
	set->states = (uint8_t *)(set->starts + set->buckets + 1);
	return 0;
}

/* The buckets up to this one that have no key yet begin at the next key. */
static void start_buckets(struct digest_set *set, uint64_t last)
{
	while (set->started <= last)
		set->starts[set->started++] = set->count;
}

static int add_key(void *memory, const struct bulk_item *item, struct error *err)
{
	struct digest_set *set = memory;

	start_buckets(set, bucket_of(set, item->key));
	set->keys[set->count] = item->key;
	set->states[set->count++] = (uint8_t)item->state;
	return 0;
}

static void finish(void *memory)
{
	struct digest_set *set = memory;

	start_buckets(set, set->buckets);
}

/* A binary search, since a publisher's digests need not be uniform. */
static enum key_state find(const struct digest_set *set, const uint64_t *start, struct key128 key)
{
	uint64_t at = start[0], count = start[1] - at;

	if (!count)
		return KEY_ABSENT;
	for (; count > 1; count -= count / 2)
		at += key_number(set->keys[at + count / 2]) <= key_number(key) ? count / 2 : 0;
	return key128_equal(set->keys[at], key) ? (enum key_state)set->states[at] : KEY_ABSENT;
}

static void get(const void *memory, const struct slice *texts, const struct key128 *keys, size_t count,
		enum key_state *states)
{
	const struct digest_set *set = memory;
	const uint64_t *starts[SET_BATCH];

	for (size_t i = 0; i < count; i++) {
		starts[i] = &set->starts[bucket_of(set, keys[i])];
		__builtin_prefetch(starts[i]);
	}
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(&set->keys[starts[i][0]]);
		__builtin_prefetch(&set->keys[starts[i][1]]);
	}
	for (size_t i = 0; i < count; i++)
		if (states[i] == KEY_ABSENT)
			states[i] = find(set, starts[i], keys[i]);
}

const struct set_type digest_set_type = { false, digest_set_memory, lay_out, add_key, finish, get };
