#include "tools/loader/formats/seen_keys.h"

#include <stdlib.h>
#include <xxhash.h>

#define FIRST_CAPACITY 1024

/* Never with a high half of zero, which marks a free slot. */
static struct key128 hash_of(struct slice key)
{
	XXH128_hash_t hash = XXH3_128bits(key.data, key.len);

	return (struct key128){ hash.high64 | 1, hash.low64 };
}

static struct key128 *find_slot(const struct seen_keys *seen, struct key128 hash)
{
	size_t slot = hash.low & (seen->capacity - 1);

	while (seen->slots[slot].high && !key128_equal(seen->slots[slot], hash))
		slot = (slot + 1) & (seen->capacity - 1);
	return &seen->slots[slot];
}

static int grow(struct seen_keys *seen, struct error *err)
{
	struct seen_keys grown = { .count = seen->count, .capacity = larger(2 * seen->capacity, FIRST_CAPACITY) };

	if (!(grown.slots = calloc(grown.capacity, sizeof(*grown.slots))))
		return error_no_memory(err);
	for (size_t i = 0; i < seen->capacity; i++)
		if (seen->slots[i].high)
			*find_slot(&grown, seen->slots[i]) = seen->slots[i];
	free(seen->slots);
	*seen = grown;
	return 0;
}

bool seen_keys_has(const struct seen_keys *seen, struct slice key)
{
	return seen->count && find_slot(seen, hash_of(key))->high;
}

int seen_keys_add(struct seen_keys *seen, struct slice key, struct error *err)
{
	if (4 * seen->count >= 3 * seen->capacity && grow(seen, err) < 0)
		return -1;
	struct key128 hash = hash_of(key), *slot = find_slot(seen, hash);

	if (slot->high)
		return 0;
	*slot = hash;
	seen->count++;
	return 1;
}

void seen_keys_free(struct seen_keys *seen)
{
	free(seen->slots);
	*seen = (struct seen_keys){ 0 };
}
