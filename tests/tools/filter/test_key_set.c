#include "tools/filter/key_set.h"

#include "store/bloom/bloom.h"
#include "tests/support/unit.h"

static struct key128 nth_key(uint64_t number)
{
	return number ? bloom_hash(slice_make(&number, sizeof(number))) : (struct key128){ 0 };
}

/* Each key is added twice. */
static struct key_set make(size_t limit, uint64_t count, bool backwards)
{
	struct key_set set = { limit };
	struct error err;

	for (uint64_t i = 0; i < 2 * count; i++) {
		struct key128 key = nth_key(backwards ? count - 1 - i % count : i / 2);

		assert_ok(key_set_add(&set, &key, 1, &err));
	}
	return set;
}

static void test_it_is_exact_within_its_limit(void **state)
{
	struct key_set set = make(4096, 4000, false);

	assert_int_equal(key_set_estimate(&set), 4000);
	assert_int_equal(key_set_doubt(&set), 0);
	for (uint64_t i = 0; i < 8000; i++) {
		struct key128 key = nth_key(i);
		bool found;

		key_set_probe(&set, &key, 1, &found);
		assert_int_equal(found, i < 4000);
	}
	key_set_free(&set);
}

static void test_past_its_limit_it_counts_in_any_order_without_growing(void **state)
{
	for (uint64_t count = 5000; count < 200000; count *= 3) {
		struct key_set set = make(4096, count, false), other = make(4096, count, true);

		assert_in_range(key_set_estimate(&set), count - key_set_doubt(&set), count + key_set_doubt(&set));
		assert_in_range(key_set_doubt(&set), 1, count / 10);
		assert_int_equal(key_set_estimate(&other), key_set_estimate(&set));
		assert_int_equal(set.slot_count, 8192);
		key_set_free(&set);
		key_set_free(&other);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_it_is_exact_within_its_limit),
		cmocka_unit_test(test_past_its_limit_it_counts_in_any_order_without_growing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
