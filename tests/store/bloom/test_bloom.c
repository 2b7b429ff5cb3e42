#include "store/bloom/bloom.h"

#include <math.h>
#include <sys/mman.h>

#include "base/cpu.h"
#include "tests/support/unit.h"

#define BATCH 1000

static struct key128 random_key(uint64_t *seed)
{
	uint64_t high = random_next(seed);

	return (struct key128){ high, random_next(seed) };
}

static struct bloom make(struct bloom_shape shape)
{
	struct bloom bloom;
	struct error err;

	assert_ok(bloom_init(&bloom, shape, &err));
	return bloom;
}

static struct bloom filled(uint64_t count, double rate, uint64_t seed)
{
	struct bloom bloom = make(bloom_shape_for(count, rate));

	for (uint64_t i = 0; i < count; i++)
		bloom_add(&bloom, random_key(&seed));
	return bloom;
}

static double count_hits(const struct bloom *bloom, uint64_t seed, uint64_t batches)
{
	struct key128 keys[BATCH];
	bool maybe[BATCH];
	uint64_t hits = 0;

	while (batches--) {
		for (size_t i = 0; i < BATCH; i++)
			keys[i] = random_key(&seed);
		bloom_probe_many(bloom, keys, BATCH, maybe);
		for (size_t i = 0; i < BATCH; i++)
			hits += maybe[i];
	}
	return (double)hits;
}

/* The layout as docs/formats/filter.md words it, a bit at a time. */
static void add_as_documented(uint8_t *bits, struct bloom_shape shape, struct key128 key)
{
	uint64_t first = (uint64_t)((unsigned __int128)key.high * shape.lines >> 64), page = first / 64 * 64;
	uint64_t page_lines = shape.lines - page < 64 ? shape.lines - page : 64, state = key.low;

	for (unsigned nth = 0; nth < shape.lines_per_key; nth++) {
		uint64_t pattern = nth ? random_next(&state) : key.low;
		uint64_t line = nth ? page + (pattern >> 51) * page_lines / 8192 : first;

		for (unsigned i = 0; i < shape.bits_per_line; i++) {
			uint64_t word = ((pattern >> 48) + i) % 8, bit = 64 * word + (pattern >> 6 * word) % 64;

			bits[64 * line + bit / 8] |= 1 << bit % 8;
		}
	}
}

static void check_paths(struct bloom_shape shape, bool avx2, uint64_t seed)
{
	struct bloom wanted = make(shape), single = make(shape), batched = make(shape), unseen = make(shape);
	struct key128 keys[2 * BATCH] = { { 0 } };
	const struct bloom *each[2 * BATCH];
	bool maybe[2 * BATCH], seen[BATCH] = { false };

	single.avx2 = batched.avx2 = unseen.avx2 = avx2;
	wanted.avx2 = false;
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		keys[i] = i % 10 == 9 ? keys[i - 3] : random_key(&seed);
	bloom_add_many(&batched, keys, BATCH);
	bloom_add_unseen(&unseen, keys, BATCH, seen);
	for (size_t i = 0; i < BATCH; i++) {
		assert_int_equal(seen[i], bloom_may_contain(&wanted, keys[i]));
		add_as_documented(wanted.bits, shape, keys[i]);
		bloom_prefetch(&single, keys[i]);
		bloom_add(&single, keys[i]);
	}
	assert_memory_equal(single.bits, wanted.bits, bloom_size(shape));
	assert_memory_equal(batched.bits, wanted.bits, bloom_size(shape));
	assert_memory_equal(unseen.bits, wanted.bits, bloom_size(shape));
	bloom_probe_many(&batched, keys, COUNT_OF(keys), maybe);
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		assert_true(maybe[i] || i >= BATCH);
		assert_int_equal(maybe[i], bloom_may_contain(&single, keys[i]));
		assert_int_equal(maybe[i], bloom_may_contain(&wanted, keys[i]));
	}
	memset(unseen.bits, 0, bloom_size(shape));
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		each[i] = i % 3 ? &batched : &unseen;
	bloom_probe_each(each, keys, COUNT_OF(keys), maybe);
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		assert_int_equal(maybe[i], i % 3 && bloom_may_contain(&wanted, keys[i]));
	bloom_free(&wanted);
	bloom_free(&single);
	bloom_free(&batched);
	bloom_free(&unseen);
}

static void test_every_path_gives_the_documented_bits(void **state)
{
	static const uint64_t sizes[] = { 1, 23, 64, 131 };

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		for (uint8_t lines = 1; lines <= BLOOM_MAX_LINES_PER_KEY; lines++) {
			for (uint8_t bits = 1; bits <= BLOOM_LINE_WORDS; bits++) {
				check_paths((struct bloom_shape){ sizes[i], lines, bits }, false, i);
				check_paths((struct bloom_shape){ sizes[i], lines, bits }, cpu_has_avx2(), i);
			}
		}
	}
}

static void test_sizes_stay_near_the_classic_formula(void **state)
{
	static const uint64_t counts[] = { 20000, 1234567, 2000000000, 1000000000000 };

	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		for (int quarters = 4; quarters <= 28; quarters++) {
			double rate = pow(10, -quarters / 4.0), classic_bits = -log2(rate) / M_LN2;
			struct bloom_shape shape = bloom_shape_for(counts[i], rate);

			assert_true(bloom_expected_rate(shape, counts[i]) <= rate);
			assert_true((double)bloom_size(shape) * 8 <= 1.1 * classic_bits * (double)counts[i]);
		}
		assert_true((double)bloom_size(bloom_shape_for(counts[i], 0.01)) <= 1.35 * (double)counts[i]);
		assert_int_equal(bloom_shape_for(counts[i], 0.01).lines_per_key, 1);
	}
}

static void test_any_count_and_rate_give_a_usable_shape(void **state)
{
	static const uint64_t counts[] = { 0, 1, 2, 7, 100, 1100, 5000, 1000000, UINT64_MAX };
	static const double rates[] = { 1, 0.999999, 0.9, 0.5, 1e-3, 1e-9, 1e-15, 1e-300, 0, NAN };

	for (size_t i = 0; i < COUNT_OF(counts) * COUNT_OF(rates); i++) {
		uint64_t count = counts[i % COUNT_OF(counts)];
		double rate = rates[i / COUNT_OF(counts)];
		struct bloom_shape shape = bloom_shape_for(count, rate);
		struct buf bytes = { 0 };

		bloom_shape_encode(&bytes, shape);

		struct decoder in = { buf_slice(&bytes) };

		assert_true(bloom_shape_equal(bloom_shape_decode(&in), shape) && !in.failed);
		if (count != UINT64_MAX) {
			assert_true(bloom_expected_rate(shape, count) <= fmax(rate, BLOOM_LOWEST_RATE));
			assert_true(bloom_size(shape) <= 256 + 16 * count);
		}
		buf_free(&bytes);
	}
}

static void test_unusable_shapes_are_refused(void **state)
{
	static const struct bloom_shape bad[] = {
		{ 0, 1, 1 }, { BLOOM_MAX_LINES + 1, 1, 1 }, { 1, 0, 1 }, { 1, 4, 1 }, { 1, 1, 0 }, { 1, 1, 9 },
	};
	struct bloom bloom;
	struct error err;

	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		struct buf bytes = { 0 };

		bloom_shape_encode(&bytes, bad[i]);

		struct decoder in = { buf_slice(&bytes) };

		bloom_shape_decode(&in);
		assert_true(in.failed);
		buf_free(&bytes);
	}
	assert_fails_with(bloom_init(&bloom, (struct bloom_shape){ BLOOM_MAX_LINES, 1, 1 }, &err), "out of memory");
	bloom_free(&bloom);
}

/* The mapping is never backed but where a key falls. Its bits, bytes and even lines outnumber 2^32. */
static void test_mistake_15_32_bit_arithmetic_past_2_to_the_32_bits(void **state)
{
	struct bloom bloom = { { UINT64_C(3) << 31, 3, 7 } };
	uint64_t seed = 15, size = bloom_size(bloom.shape);

	assert_true(bloom_size(bloom_shape_for(2000000000, 0.01)) * 8 > UINT64_C(1) << 34);
	bloom.bits = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	require(bloom.bits != MAP_FAILED);
	madvise(bloom.bits, size, MADV_NOHUGEPAGE);
	for (int i = 0; i < 200; i++) {
		struct key128 key = i < 2 ? (struct key128){ UINT64_MAX, i } : random_key(&seed);
		struct bloom_shape last_page = { 64, 3, 7 };
		uint64_t line = (uint64_t)((unsigned __int128)key.high * bloom.shape.lines >> 64);
		uint8_t wanted[4096] = { 0 }, *page = bloom.bits + line / 64 * sizeof(wanted);

		bloom.avx2 = i % 2 && cpu_has_avx2();
		assert_false(bloom_may_contain(&bloom, key));
		bloom_add(&bloom, key);
		assert_true(bloom_may_contain(&bloom, key));
		add_as_documented(wanted, last_page, (struct key128){ line % 64 << 58, key.low });
		assert_memory_equal(page, wanted, sizeof(wanted));
		memset(page, 0, sizeof(wanted));
	}
	munmap(bloom.bits, size);
}

static void test_mistake_16_too_few_or_correlated_hash_bits(void **state)
{
	static const struct {
		uint64_t count;
		double rate;
		uint64_t batches;
	} cases[] = {
		{ 100000, 0.5, 100 },    { 100000, 0.1, 200 },   { 100000, 1e-2, 1000 },
		{ 100000, 1e-3, 2000 },  { 100000, 1e-4, 4000 }, { 100000, 1e-5, 8000 },
		{ 100000, 1e-6, 16000 }, { 1500, 1e-4, 2000 },   { 30, 1e-3, 500 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct bloom bloom = filled(cases[i].count, cases[i].rate, i);
		double allowed = cases[i].rate * (double)cases[i].batches * BATCH;

		assert_true(count_hits(&bloom, ~i << 40, cases[i].batches) <= allowed + 2 * sqrt(allowed));
		bloom_free(&bloom);
	}
}

/* Within a stretch of a sorted run the keys share their leading bits, and only their place may suffer from that. */
static void test_mistake_16_bits_do_not_come_from_the_sorted_half(void **state)
{
	struct bloom bloom = make(bloom_shape_for(100000, 0.01));
	uint64_t seed = 16, hits = 0;

	for (uint64_t i = 0; i < 100000; i++)
		bloom_add(&bloom, (struct key128){ UINT64_MAX / 100000 * i, random_next(&seed) });
	for (uint64_t i = 0; i < 100000; i++)
		hits += bloom_may_contain(&bloom, (struct key128){ UINT64_MAX / 100000 * i, random_next(&seed) });
	assert_in_range(hits, 500, 1000);
	bloom_free(&bloom);
}

static void test_the_expected_rate_is_the_real_one(void **state)
{
	static const struct bloom_shape shapes[] = { { 1000, 1, 3 }, { 1000, 1, 8 }, { 1000, 2, 5 }, { 1000, 3, 2 } };

	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		struct bloom bloom = make(shapes[i]);
		uint64_t seed = i;

		for (int added = 0; added < 60000; added++)
			bloom_add(&bloom, random_key(&seed));
		assert_float_equal(count_hits(&bloom, seed, 500) / 500000 / bloom_expected_rate(shapes[i], 60000), 1,
				   0.05);
		assert_in_range(bloom_estimate_count(shapes[i], bloom_fill(&bloom)), 59000, 61000);
		bloom_free(&bloom);
	}
	assert_true(bloom_expected_rate(shapes[0], 0) == 0 && bloom_expected_rate(shapes[0], UINT64_MAX) == 1);
	assert_true(bloom_estimate_count(shapes[0], 1) == UINT64_MAX);
}

/* Large enough to be mapped, and not a whole number of pages. */
static void test_a_union_has_the_keys_of_both(void **state)
{
	struct bloom_shape shape = { 40001, 2, 4 };
	struct bloom one = make(shape), other = make(shape), both = make(shape);
	uint64_t seed = 1;

	assert_int_equal((uintptr_t)one.bits % (2 << 20), 0);
	for (int i = 0; i < 5000; i++) {
		struct key128 key = i ? random_key(&seed) : (struct key128){ UINT64_MAX, 1 };

		bloom_add(i % 2 ? &one : &other, key);
		bloom_add(&both, key);
	}
	bloom_merge(&one, &other);
	assert_memory_equal(one.bits, both.bits, bloom_size(shape));
	bloom_free(&one);
	bloom_free(&other);
	bloom_free(&both);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_path_gives_the_documented_bits),
		cmocka_unit_test(test_sizes_stay_near_the_classic_formula),
		cmocka_unit_test(test_any_count_and_rate_give_a_usable_shape),
		cmocka_unit_test(test_unusable_shapes_are_refused),
		cmocka_unit_test(test_mistake_15_32_bit_arithmetic_past_2_to_the_32_bits),
		cmocka_unit_test(test_mistake_16_too_few_or_correlated_hash_bits),
		cmocka_unit_test(test_mistake_16_bits_do_not_come_from_the_sorted_half),
		cmocka_unit_test(test_the_expected_rate_is_the_real_one),
		cmocka_unit_test(test_a_union_has_the_keys_of_both),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
