#include <stdio.h>

#include "base/text_map.h"
#include "tests/support/unit.h"

#define KEYS 3000

/* The first is empty, and the others hold a NUL. */
static struct slice key_of(size_t number, char text[16])
{
	return slice_make(text, number ? (size_t)snprintf(text, 16, "%zu%cx", number, 0) : 0);
}

static void test_each_key_has_the_value_that_was_put_last(void **state)
{
	AUTO(text_map_free) struct text_map map = { 0 };
	uint64_t seed = 1, model[KEYS] = { 0 };
	size_t count = 0;
	struct error err;

	for (uint64_t turn = 1; turn < 4 * KEYS; turn++) {
		char text[16];
		size_t number = random_below(&seed, KEYS);
		struct slice key = key_of(number, text), value;

		assert_int_equal(text_map_get(&map, key, &value), model[number] != 0);
		require(!model[number] || slice_equal(value, slice_make(&model[number], sizeof(turn))));
		count += !model[number];
		model[number] = turn;
		assert_ok(text_map_put(&map, key, slice_make(&turn, sizeof(turn)), &err));
		assert_int_equal(map.count, count);
	}
	text_map_free(&map);
	require(!text_map_get(&map, slice_of(""), &(struct slice){ 0 }));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_each_key_has_the_value_that_was_put_last) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
