#include "store/common/cache.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#define FIRST_BUCKETS 64
/* So many buckets for each block, so that a miss seldom has to look at another block. */
#define SPARSENESS 4
#define OFFERS_KEPT 1024

struct cache_block {
	_Atomic unsigned holders; /* the cache is one */
	uint64_t owner, offset;
	size_t charge;
	void (*destroy)(void *data); /* or NULL */
	struct cache_block *same_bucket, *newer, *older;
	_Alignas(16) char data[];
};

struct cache {
	pthread_mutex_t mutex;
	struct cache_block **buckets;
	size_t bucket_count, block_count;
	struct cache_block *newest, *oldest;
	struct cache_stats stats;
	_Atomic uint64_t last_owner;
	atomic_bool full; /* the last block that came in pushed another out */
	_Atomic uint32_t offers[OFFERS_KEPT]; /* the hashes of blocks that it did not take */
};

int cache_create(uint64_t budget, struct cache **cache_r, struct error *err)
{
	struct cache *cache = calloc(1, sizeof(*cache));

	if (cache)
		cache->buckets = calloc(FIRST_BUCKETS, sizeof(*cache->buckets));
	if (!cache || !cache->buckets) {
		free(cache);
		return error_no_memory(err);
	}
	pthread_mutex_init(&cache->mutex, NULL);
	cache->bucket_count = FIRST_BUCKETS;
	cache->stats.budget = budget;
	*cache_r = cache;
	return 0;
}

void cache_destroy(struct cache **cache)
{
	if (!*cache)
		return;
	cache_set_budget(*cache, 0);
	free((*cache)->buckets);
	free(*cache);
	*cache = NULL;
}

static uint32_t hash_of(uint64_t owner, uint64_t offset)
{
	return (offset + owner * UINT64_C(0xbf58476d1ce4e5b9)) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

/* The link that points to the block, or to NULL at the end of its bucket. */
static struct cache_block **find_link(struct cache *cache, uint64_t owner, uint64_t offset)
{
	struct cache_block **link = &cache->buckets[hash_of(owner, offset) & (cache->bucket_count - 1)];

	while (*link && ((*link)->owner != owner || (*link)->offset != offset))
		link = &(*link)->same_bucket;
	return link;
}

static void leave_order(struct cache *cache, const struct cache_block *block)
{
	*(block->newer ? &block->newer->older : &cache->newest) = block->older;
	*(block->older ? &block->older->newer : &cache->oldest) = block->newer;
}

static void become_newest(struct cache *cache, struct cache_block *block)
{
	block->newer = NULL;
	block->older = cache->newest;
	*(cache->newest ? &cache->newest->newer : &cache->oldest) = block;
	cache->newest = block;
}

/* Without memory for more buckets, the cache is only slower. */
static void grow_buckets(struct cache *cache)
{
	struct cache_block **buckets = calloc(cache->bucket_count * 2, sizeof(*buckets));

	if (!buckets)
		return;
	free(cache->buckets);
	cache->buckets = buckets;
	cache->bucket_count *= 2;
	for (struct cache_block *block = cache->newest; block; block = block->older) {
		block->same_bucket = NULL;
		*find_link(cache, block->owner, block->offset) = block;
	}
}

/* Evicts down to the budget, and frees the blocks only after letting other threads in. */
static void evict_and_unlock(struct cache *cache)
{
	struct cache_block *evicted = NULL;

	while (cache->oldest && cache->stats.bytes > cache->stats.budget) {
		struct cache_block *block = cache->oldest;

		*find_link(cache, block->owner, block->offset) = block->same_bucket;
		cache->oldest = block->newer;
		*(cache->oldest ? &cache->oldest->older : &cache->newest) = NULL;
		cache->stats.bytes -= block->charge;
		cache->block_count--;
		block->same_bucket = evicted;
		evicted = block;
	}
	atomic_store_explicit(&cache->full, evicted != NULL, memory_order_relaxed);
	pthread_mutex_unlock(&cache->mutex);
	while (evicted) {
		struct cache_block *block = evicted;

		evicted = block->same_bucket;
		cache_release(&block);
	}
}

void cache_set_budget(struct cache *cache, uint64_t budget)
{
	pthread_mutex_lock(&cache->mutex);
	cache->stats.budget = budget;
	evict_and_unlock(cache);
}

void cache_get_stats(struct cache *cache, struct cache_stats *stats_r)
{
	pthread_mutex_lock(&cache->mutex);
	*stats_r = cache->stats;
	pthread_mutex_unlock(&cache->mutex);
}

uint64_t cache_new_owner(struct cache *cache)
{
	return atomic_fetch_add(&cache->last_owner, 1) + 1;
}

struct cache_block *cache_find(struct cache *cache, uint64_t owner, uint64_t offset)
{
	pthread_mutex_lock(&cache->mutex);

	struct cache_block *block = *find_link(cache, owner, offset);

	if (block) {
		atomic_fetch_add_explicit(&block->holders, 1, memory_order_relaxed);
		leave_order(cache, block);
		become_newest(cache, block);
		cache->stats.hits++;
	} else {
		cache->stats.misses++;
	}
	pthread_mutex_unlock(&cache->mutex);
	return block;
}

int cache_block_create(size_t size, struct cache_block **block_r, struct error *err)
{
	struct cache_block *block = size < SIZE_MAX / 2 ? malloc(sizeof(*block) + size) : NULL;

	if (!block)
		return error_no_memory(err);
	atomic_init(&block->holders, 1);
	block->charge = sizeof(*block) + size;
	block->destroy = NULL;
	*block_r = block;
	return 0;
}

void cache_block_own(struct cache_block *block, size_t bytes, void (*destroy)(void *data))
{
	block->charge += bytes;
	block->destroy = destroy;
}

void cache_insert(struct cache *cache, uint64_t owner, uint64_t offset, struct cache_block *block)
{
	pthread_mutex_lock(&cache->mutex);
	if (cache->block_count >= cache->bucket_count / SPARSENESS)
		grow_buckets(cache);

	struct cache_block **link = find_link(cache, owner, offset);

	if (!*link && block->charge <= cache->stats.budget) {
		atomic_fetch_add_explicit(&block->holders, 1, memory_order_relaxed);
		block->owner = owner;
		block->offset = offset;
		block->same_bucket = NULL;
		*link = block;
		become_newest(cache, block);
		cache->stats.bytes += block->charge;
		cache->block_count++;
	}
	evict_and_unlock(cache);
}

void cache_replace(struct cache *cache, uint64_t owner, uint64_t offset, struct cache_block *block)
{
	pthread_mutex_lock(&cache->mutex);

	struct cache_block **link = find_link(cache, owner, offset), *old = *link;

	if (old) {
		*link = old->same_bucket;
		leave_order(cache, old);
		cache->stats.bytes -= old->charge;
		cache->block_count--;
	}
	pthread_mutex_unlock(&cache->mutex);
	cache_release(&old);
	cache_insert(cache, owner, offset, block);
}

void cache_offer(struct cache *cache, uint64_t owner, uint64_t offset, struct cache_block *block)
{
	uint32_t hash = hash_of(owner, offset);

	if (!cache->full || atomic_exchange(&cache->offers[hash % OFFERS_KEPT], hash) == hash)
		cache_insert(cache, owner, offset, block);
}

char *cache_block_data(struct cache_block *block)
{
	return block->data;
}

void cache_release(struct cache_block **block)
{
	if (*block && atomic_fetch_sub_explicit(&(*block)->holders, 1, memory_order_acq_rel) == 1) {
		if ((*block)->destroy)
			(*block)->destroy((*block)->data);
		free(*block);
	}
	*block = NULL;
}
