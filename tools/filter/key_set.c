#include "tools/filter/key_set.h"

#include <math.h>
#include <stdlib.h>

#include "store/bloom/bloom.h"

#define FIRST_SLOTS 1024
#define KEYS_AHEAD 8

static bool is_zero(struct key128 key)
{
	return !(key.high | key.low);
}

static bool is_sampled(const struct key_set *set, struct key128 key)
{
	return key.high <= UINT64_MAX >> set->halvings;
}

/* The key's slot, or the empty one that it would take. */
static struct key128 *find_slot(const struct key_set *set, struct key128 key)
{
	for (size_t at = key.low;; at++) {
		struct key128 *slot = &set->slots[at & (set->slot_count - 1)];

		if (is_zero(*slot) || key128_equal(*slot, key))
			return slot;
	}
}

static void insert(struct key_set *set, struct key128 key)
{
	if (is_zero(key) || !is_sampled(set, key))
		return;

	struct key128 *slot = find_slot(set, key);

	set->count += is_zero(*slot);
	*slot = key;
}

static int rebuild(struct key_set *set, size_t slot_count, unsigned halvings, struct error *err)
{
	struct key128 *old = set->slots, *slots = calloc(slot_count, sizeof(*slots));
	size_t old_count = old ? set->slot_count : 0;

	if (!slots)
		return error_no_memory(err);
	set->slots = slots;
	set->slot_count = slot_count;
	set->halvings = halvings;
	set->count = 0;
	for (size_t i = 0; i < old_count; i++)
		insert(set, old[i]);
	free(old);
	return 0;
}

int key_set_add(struct key_set *set, const struct key128 *keys, size_t count, struct error *err)
{
	if (!set->slots && rebuild(set, FIRST_SLOTS, 0, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		if (i + KEYS_AHEAD < count && is_sampled(set, keys[i + KEYS_AHEAD]))
			__builtin_prefetch(&set->slots[keys[i + KEYS_AHEAD].low & (set->slot_count - 1)]);
		set->has_zero |= is_zero(keys[i]);
		insert(set, keys[i]);
		while (set->limit && set->count > set->limit && set->halvings < 63)
			if (rebuild(set, set->slot_count, set->halvings + 1, err) < 0)
				return -1;
		if (set->count > set->slot_count / 2 && rebuild(set, set->slot_count * 2, set->halvings, err) < 0)
			return -1;
	}
	return 0;
}

void key_set_free(struct key_set *set)
{
	free(set->slots);
	*set = (struct key_set){ 0 };
}

void key_set_probe(const struct key_set *set, const struct key128 *keys, size_t count, bool *found_r)
{
	for (size_t i = 0; i < count; i++)
		found_r[i] = is_zero(keys[i]) ? set->has_zero : set->slots && !is_zero(*find_slot(set, keys[i]));
}

void key_set_fill(const struct key_set *set, struct bloom *bloom)
{
	for (size_t i = 0; i < set->slot_count; i++)
		if (!is_zero(set->slots[i]))
			bloom_add(bloom, set->slots[i]);
	if (set->has_zero)
		bloom_add(bloom, (struct key128){ 0 });
}

uint64_t key_set_estimate(const struct key_set *set)
{
	return ((uint64_t)set->count << set->halvings) + set->has_zero;
}

uint64_t key_set_doubt(const struct key_set *set)
{
	return set->halvings ? (uint64_t)(4 * sqrt((double)set->count)) << set->halvings : 0;
}
