/* A family's BlockCache: checked blocks, least recently used out first. Safe from many threads; does no I/O. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct cache;
struct cache_block;

struct cache_stats {
	uint64_t budget, bytes, hits, misses;
};

int cache_create(uint64_t budget, struct cache **cache_r, struct error *err);
/* No block may still be held. */
void cache_destroy(struct cache **cache);
void cache_set_budget(struct cache *cache, uint64_t budget);
void cache_get_stats(struct cache *cache, struct cache_stats *stats_r);

/* A number under which one open file keeps its blocks. Never given twice. */
uint64_t cache_new_owner(struct cache *cache);

/* The block, held until cache_release(), or NULL. */
struct cache_block *cache_find(struct cache *cache, uint64_t owner, uint64_t offset);
/* A held block that is not yet in the cache, for the caller to fill, check and then insert. */
int cache_block_create(size_t size, struct cache_block **block_r, struct error *err);
/* Before it is inserted: its data points to so many more bytes, which `destroy` frees when the block goes. */
void cache_block_own(struct cache_block *block, size_t bytes, void (*destroy)(void *data));
/* The caller still holds the block afterwards. */
void cache_insert(struct cache *cache, uint64_t owner, uint64_t offset, struct cache_block *block);
/* As cache_insert(), which leaves a block that is there already; this one takes its place. */
void cache_replace(struct cache *cache, uint64_t owner, uint64_t offset, struct cache_block *block);
/*
 * As cache_insert(), but a full cache takes the block only if it was offered a short while ago too. A feed's false
 * positives fall on blocks at random, and would push out those of the senders who keep coming back.
 */
void cache_offer(struct cache *cache, uint64_t owner, uint64_t offset, struct cache_block *block);
char *cache_block_data(struct cache_block *block);
void cache_release(struct cache_block **block);
