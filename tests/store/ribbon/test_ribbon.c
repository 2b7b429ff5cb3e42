#include <math.h>

#include "base/cpu.h"
#include "base/units.h"
#include "store/bulk/run_parts.h"
#include "tests/support/runs.h"
#include "tests/support/unit.h"

#define PROBES 400000
#define FIXTURE "tests/fixtures/ribbon/run-v1"
#define FIXTURE_KEYS 2000
#define FIXTURE_SEED 19

static struct addition *sorted_additions(uint64_t seed, size_t count)
{
	struct addition *additions = random_additions(seed, count);
	uint64_t conflicts;

	assert_int_equal(settle_additions(additions, count, &conflicts), count);
	return additions;
}

static struct ribbon build(const struct addition *additions, size_t count, double rate, struct region *bits_r)
{
	AUTO(ribbon_builder_free) struct ribbon_builder builder = { 0 };
	AUTO(region_free) struct region twin = { 0 };
	struct error err;

	assert_ok(ribbon_builder_init(&builder, ribbon_shape_for(count, rate), &err));
	for (size_t i = 0; i < count; i++)
		ribbon_builder_add(&builder, &additions[i].key, 1);
	assert_ok(ribbon_builder_finish(&builder, bits_r, &err));
	builder.avx2 = false;
	assert_ok(ribbon_builder_finish(&builder, &twin, &err));
	assert_memory_equal(bits_r->data, twin.data, twin.size);
	assert_int_equal(bits_r->size, ribbon_size(builder.shape));
	assert_int_equal(bits_r->size + builder.rows.size, ribbon_build_memory(builder.shape));
	return (struct ribbon){ builder.shape, bits_r->data };
}

/* Asks both twins, which must agree. */
static bool passes(struct ribbon ribbon, struct key128 key)
{
	bool maybe = ribbon_may_contain(&ribbon, key);

	ribbon.avx2 = cpu_has_avx2();
	ribbon_prefetch(&ribbon, key);
	require(ribbon_may_contain(&ribbon, key) == maybe);
	return maybe;
}

static void holds_every_key_within_its_rate(void **state)
{
	static const size_t counts[] = { 0, 1, 2, 31, 127, 128, 129, 1000, 30000 };
	static const double rates[] = { 0.99, 0.5, 0.3, 0.1, 0.0096, 1.0 / 256, 0.001, 1e-5, 1e-15, 1e-300 };

	for (size_t i = 0; i < COUNT_OF(counts) * COUNT_OF(rates); i++) {
		size_t count = counts[i / COUNT_OF(rates)], probes = count < 30000 ? PROBES / 100 : PROBES, wrong = 0;
		double rate = rates[i % COUNT_OF(rates)], allowed = rate * (double)probes;
		struct addition *additions = sorted_additions(i, count);
		AUTO(region_free) struct region bits = { 0 };
		struct ribbon ribbon = build(additions, count, rate, &bits);
		uint64_t seed = ~i;

		for (size_t k = 0; k < count; k++)
			require(passes(ribbon, additions[k].key));
		for (size_t k = 0; k < probes; k++)
			wrong += passes(ribbon, random_key(&seed));
		assert_in_range(wrong, 0, allowed + 4 * sqrt(allowed) + 1);
		free(additions);
	}
}

static void is_close_to_the_bound(void **state)
{
	static const uint64_t counts[] = { 10000, 65536, 8000000, UINT32_MAX };

	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		assert_in_range(ribbon_size(ribbon_shape_for(counts[i], 0.0096)), counts[i] * 6.7 / 8,
				counts[i] * 7.4 / 8);
		assert_in_range(ribbon_size(ribbon_shape_for(counts[i], 1e-6)), counts[i] * 19.9 / 8,
				counts[i] * 22.5 / 8);
	}
}

/* A publisher's digests need not be uniform. */
static void crowded_keys_are_kept(void **state)
{
	static const struct key128 masks[] = {
		{ 0, UINT64_MAX }, { UINT64_MAX, 0 }, { UINT64_C(7) << 61, 0xffff }, { UINT64_MAX >> 1, 1 }, { 0, 0 },
	};
	const size_t count = 3000;

	for (size_t i = 0; i < 2 * COUNT_OF(masks); i++) {
		struct addition *additions = sorted_additions(i, count);
		uint64_t flip = i % 2 ? UINT64_MAX : 0;
		AUTO(region_free) struct region bits = { 0 };

		for (struct addition *at = additions; at < additions + count; at++)
			at->key = (struct key128){ (at->key.high & masks[i / 2].high) ^ flip,
						   at->key.low & masks[i / 2].low };

		struct ribbon ribbon = build(additions, count, 0.01, &bits);

		for (size_t k = 0; k < count; k++)
			require(passes(ribbon, additions[k].key));
		free(additions);
	}
}

static void unusable_shapes_have_no_size(void **state)
{
	static const struct ribbon_shape shapes[] = {
		{ 0, 0, 7 }, { 4, 0, 7 }, { 10, 7, 7 }, { 10, 0, 0 }, { 10, 1, 0 }, { 10, 1, 1 }, { 10, 0, 51 },
	};
	char bytes[RIBBON_SHAPE_BYTES];

	for (size_t i = 0; i < COUNT_OF(shapes); i++)
		assert_int_equal(ribbon_size(shapes[i]), 0);
	ribbon_shape_save(bytes, (struct ribbon_shape){ 10, 6, 7 });
	assert_memory_equal(bytes, "\x0a\0\0\0\x06\0\0\0\x07\x80", sizeof(bytes));
	assert_int_equal(ribbon_size(ribbon_shape_load(bytes)), 320);
	bytes[9] = 64;
	assert_int_equal(ribbon_size(ribbon_shape_load(bytes)), 0);
}

static uint64_t mix(uint64_t number)
{
	struct key128 product = number_key((uint128)number * UINT64_C(0x9e3779b97f4a7c15));

	return product.high ^ product.low;
}

/* The probe as docs/formats/ribbon.md gives it, a bit at a time. */
static bool passes_by_the_page(const struct ribbon *ribbon, struct key128 key)
{
	const struct ribbon_shape shape = ribbon->shape;
	uint64_t first = (uint64_t)((uint128)key.high * (shape.blocks - 4) * 32 >> 64);
	uint64_t lower = key.low ^ mix(key.high);
	uint128 coefficients = (uint128)mix(lower) << 64 | lower | 1;

	for (unsigned column = 0; column + (first / 32 < shape.short_blocks) < shape.columns; column++) {
		unsigned sum = 0;

		for (uint64_t slot = first; slot < first + 128; slot++) {
			uint64_t word = slot / 32 * shape.columns - smaller(slot / 32, shape.short_blocks) + column;

			sum += (coefficients >> (slot - first) & 1) &&
			       (load_le32(ribbon->bits + 4 * word) >> slot % 32 & 1);
		}
		if (sum % 2)
			return false;
	}
	return true;
}

static void the_first_version_opens(void **state)
{
	struct addition *additions = sorted_additions(FIXTURE_SEED, FIXTURE_KEYS);
	AUTO(bulk_release) struct bulk *bulk = NULL;
	struct error err;
	uint64_t seed = 1, wrong = 0;

	assert_ok(open_as_bulk(FIXTURE, NULL, &bulk, &err));
	assert_int_equal(bulk_run(bulk, 0)->contents.filter, FILTER_RIBBON);
	assert_ok(run_verify(bulk_run(bulk, 0), &err));
	assert_bulk_holds(bulk, additions, FIXTURE_KEYS, false);
	require(bulk_is_warm(bulk));

	const struct ribbon *ribbon = &bulk_run(bulk, 0)->tables[0].filter.ribbon;

	for (size_t i = 0; i < 20000; i++) {
		struct key128 key = random_key(&seed);

		require(passes_by_the_page(ribbon, key) == ribbon_may_contain(ribbon, key));
		wrong += ribbon_may_contain(ribbon, key);
	}
	assert_in_range(wrong, 140, 260);
	free(additions);
}

static void a_run_of_many_tables_holds_its_keys(void **state)
{
	const struct builder_options options = { 16 * MIB, 1, 0.01, .filter = FILTER_RIBBON };
	const size_t count = 140000;
	struct addition *additions = sorted_additions(2, count);
	AUTO(bulk_release) struct bulk *bulk = NULL;
	struct builder_result result;
	struct run_stats stats;
	struct error err;

	assert_ok(env_remove(env_system(), *state, &err));
	assert_ok(build_additions(env_system(), *state, &options, additions, count, &result, &err));
	assert_ok(open_as_bulk(*state, NULL, &bulk, &err));
	assert_ok(run_verify(bulk_run(bulk, 0), &err));
	assert_bulk_holds(bulk, additions, count, false);
	bulk_get_stats(bulk, &stats);
	assert_true(stats.tables > 2);
	assert_in_range(stats.filter_bytes, count * 6.6 / 8, count * 7.4 / 8);
	free(additions);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(holds_every_key_within_its_rate), cmocka_unit_test(is_close_to_the_bound),
		cmocka_unit_test(crowded_keys_are_kept),           cmocka_unit_test(unusable_shapes_have_no_size),
		cmocka_unit_test(the_first_version_opens),         scratch_test(a_run_of_many_tables_holds_its_keys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
