/* A hash table from texts to texts, of up to 4 GiB, in two allocations. Safe to read from many threads. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

/* { 0 } is empty. */
struct text_map {
	struct buf pairs;
	uint64_t *slots; /* half of a key's hash above the place of its pair; 0 where there is none */
	size_t slot_count, count;
};

/* The value is valid until the next change. */
bool text_map_get(const struct text_map *map, struct slice key, struct slice *value_r);
/* Copies both, which must lie outside the map. A value that is replaced keeps its memory. */
int text_map_put(struct text_map *map, struct slice key, struct slice value, struct error *err);
/* Leaves it empty. */
void text_map_free(struct text_map *map);
