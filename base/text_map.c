#include "base/text_map.h"

#include <stdlib.h>

#include "base/coding.h"

static uint32_t hash_of(struct slice key)
{
	return (uint32_t)checksum(key.data, key.len, 0) | 1U << 31;
}

static struct decoder pair_in(const struct text_map *map, uint64_t slot)
{
	return (struct decoder){ slice_skip(buf_slice(&map->pairs), (uint32_t)slot) };
}

static struct slice key_in(const struct text_map *map, uint64_t slot)
{
	struct decoder pair = pair_in(map, slot);

	return decode_slice(&pair);
}

/* The slot that has the key, or the empty one where it belongs. NULL is a key that it does not have. */
static uint64_t *find_slot(const struct text_map *map, const struct slice *key, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		uint64_t *slot = &map->slots[at & (map->slot_count - 1)];

		if (!*slot || (key && *slot >> 32 == hash && slice_equal(key_in(map, *slot), *key)))
			return slot;
	}
}

static int grow(struct text_map *map, struct error *err)
{
	struct text_map grown = { map->pairs, .slot_count = larger(2 * map->slot_count, 16), map->count };

	if (!(grown.slots = calloc(grown.slot_count, sizeof(*grown.slots))))
		return error_no_memory(err);
	for (size_t i = 0; i < map->slot_count; i++)
		if (map->slots[i])
			*find_slot(&grown, NULL, map->slots[i] >> 32) = map->slots[i];
	free(map->slots);
	*map = grown;
	return 0;
}

bool text_map_get(const struct text_map *map, struct slice key, struct slice *value_r)
{
	uint64_t slot = map->count ? *find_slot(map, &key, hash_of(key)) : 0;
	struct decoder pair = pair_in(map, slot);

	if (slot) {
		decode_slice(&pair);
		*value_r = decode_slice(&pair);
	}
	return slot;
}

int text_map_put(struct text_map *map, struct slice key, struct slice value, struct error *err)
{
	uint64_t at = map->pairs.len, hash = hash_of(key);

	if (2 * map->count >= map->slot_count && grow(map, err) < 0)
		return -1;
	encode_slice(&map->pairs, key);
	encode_slice(&map->pairs, value);
	if (map->pairs.failed || at > UINT32_MAX)
		return error_no_memory(err);

	uint64_t *slot = find_slot(map, &key, hash);

	map->count += !*slot;
	*slot = hash << 32 | at;
	return 0;
}

void text_map_free(struct text_map *map)
{
	buf_free(&map->pairs);
	free(map->slots);
	*map = (struct text_map){ 0 };
}
