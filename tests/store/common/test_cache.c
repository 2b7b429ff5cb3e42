#include "store/common/cache.h"
#include "tests/support/unit.h"

#define BLOCK_BYTES 1000
#define ROOM_FOR_THREE 3500

static void put(void (*how)(struct cache *, uint64_t, uint64_t, struct cache_block *), struct cache *cache,
		uint64_t owner, uint64_t offset, char fill)
{
	struct cache_block *block;
	struct error err;

	assert_ok(cache_block_create(BLOCK_BYTES, &block, &err));
	memset(cache_block_data(block), fill, BLOCK_BYTES);
	how(cache, owner, offset, block);
	cache_release(&block);
}

static void insert(struct cache *cache, uint64_t owner, uint64_t offset, char fill)
{
	put(cache_insert, cache, owner, offset, fill);
}

/* What the block was filled with, or 0. */
static int find(struct cache *cache, uint64_t owner, uint64_t offset)
{
	struct cache_block *block = cache_find(cache, owner, offset);
	int fill = block ? (uint8_t)cache_block_data(block)[BLOCK_BYTES - 1] : 0;

	cache_release(&block);
	return fill;
}

static void test_the_least_recently_used_goes_first(void **state)
{
	struct cache_stats stats;
	struct cache *cache;
	struct error err;

	assert_ok(cache_create(ROOM_FOR_THREE, &cache, &err));
	insert(cache, 1, 0, 'a');
	insert(cache, 2, 0, 'b');
	insert(cache, 1, 8, 'c');
	assert_int_equal(find(cache, 1, 0), 'a');
	insert(cache, 1, 16, 'd');
	assert_int_equal(find(cache, 2, 0), 0);
	assert_int_equal(find(cache, 1, 0), 'a');
	assert_int_equal(find(cache, 1, 8), 'c');
	cache_get_stats(cache, &stats);
	assert_in_range(stats.bytes, 3 * BLOCK_BYTES, ROOM_FOR_THREE);
	assert_int_equal(stats.hits, 3);
	assert_int_equal(stats.misses, 1);
	cache_destroy(&cache);
}

static void test_a_full_cache_takes_only_what_is_offered_twice(void **state)
{
	struct cache *cache;
	struct error err;

	assert_ok(cache_create(ROOM_FOR_THREE, &cache, &err));
	for (uint64_t offset = 0; offset < 100; offset++)
		put(cache_offer, cache, 1, offset, 'a');
	assert_int_equal(find(cache, 1, 3), 'a');
	assert_int_equal(find(cache, 1, 99), 0);
	put(cache_offer, cache, 1, 99, 'b');
	assert_int_equal(find(cache, 1, 99), 'b');
	cache_destroy(&cache);
}

static void test_a_held_block_outlives_its_eviction(void **state)
{
	struct cache *cache;
	struct error err;

	assert_ok(cache_create(ROOM_FOR_THREE, &cache, &err));
	insert(cache, 1, 0, 'a');
	insert(cache, 1, 0, 'b');

	struct cache_block *held = cache_find(cache, 1, 0);

	require(held);
	cache_set_budget(cache, BLOCK_BYTES / 2);
	insert(cache, 1, 8, 'c');
	assert_int_equal(find(cache, 1, 0), 0);
	assert_int_equal(find(cache, 1, 8), 0);
	assert_int_equal(cache_block_data(held)[0], 'a');
	cache_release(&held);
	cache_destroy(&cache);
}

static void test_many_blocks_are_all_found(void **state)
{
	struct cache *cache;
	struct error err;

	assert_ok(cache_create(UINT64_MAX, &cache, &err));

	uint64_t owners[] = { cache_new_owner(cache), cache_new_owner(cache) };

	for (uint64_t i = 0; i < 2000; i++)
		insert(cache, owners[i % 2], i / 2 << 32, (char)(1 + i % 101));
	for (uint64_t i = 0; i < 2000; i++)
		assert_int_equal(find(cache, owners[i % 2], i / 2 << 32), 1 + i % 101);
	cache_destroy(&cache);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_least_recently_used_goes_first),
		cmocka_unit_test(test_a_full_cache_takes_only_what_is_offered_twice),
		cmocka_unit_test(test_a_held_block_outlives_its_eviction),
		cmocka_unit_test(test_many_blocks_are_all_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
