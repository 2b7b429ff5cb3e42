#include "blocklist/lists/backend_keys.h"

#include "store/bulk/number.h"

/* On average. They fill one cache line. */
#define KEYS_PER_BUCKET 4

static uint64_t buckets_for(const struct run_stats *stats)
{
	return stats->keys / KEYS_PER_BUCKET + 1;
}

static uint64_t bucket_of(const struct digest_set *set, struct key128 key)
{
	return (uint64_t)((uint128)key.high * set->buckets >> 64);
}

uint64_t digest_set_memory(const struct run_stats *stats)
{
	return stats->keys * (sizeof(struct key128) + 1) + (buckets_for(stats) + 1) * sizeof(uint64_t);
}

static int add_key(void *context, const struct bulk_item *item, struct error *err)
{
	struct digest_set *set = context;

	set->keys[set->count] = item->key;
	set->marks[set->count++] = (uint8_t)item->mark;
	set->starts[bucket_of(set, item->key) + 1] = set->count;
	return 0;
}

int digest_set_fill(struct digest_set *set, struct bulk *bulk, const atomic_bool *stop, struct error *err)
{
	struct run_stats stats;

	bulk_get_stats(bulk, &stats);
	if (region_create(&set->memory, digest_set_memory(&stats), true, err) < 0)
		return -1;
	set->buckets = buckets_for(&stats);
	set->keys = set->memory.data;
	set->starts = (uint64_t *)(set->keys + stats.keys);
	set->marks = (uint8_t *)(set->starts + set->buckets + 1);
	if (bulk_visit(bulk, stop, add_key, set, err) < 0) {
		digest_set_free(set);
		return -1;
	}
	/* An empty bucket ends where the one before it does. */
	for (uint64_t i = 1; i <= set->buckets; i++)
		set->starts[i] = larger(set->starts[i], set->starts[i - 1]);
	return 0;
}

void digest_set_free(struct digest_set *set)
{
	region_free(&set->memory);
	*set = (struct digest_set){ 0 };
}

/* A binary search, since a publisher's digests need not be uniform. */
static enum mark find(const struct digest_set *set, const uint64_t *start, struct key128 key)
{
	uint64_t at = start[0], count = start[1] - at;

	if (!count)
		return MARK_ABSENT;
	for (; count > 1; count -= count / 2)
		at += key_number(set->keys[at + count / 2]) <= key_number(key) ? count / 2 : 0;
	return key128_equal(set->keys[at], key) ? (enum mark)set->marks[at] : MARK_ABSENT;
}

void digest_set_get(const struct digest_set *set, const struct key128 *keys, size_t count, enum mark *marks_r)
{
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
		marks_r[i] = find(set, starts[i], keys[i]);
}
