/* The input is a ribbon filter's shape, and then bytes that serve both as a stored filter's bits and as keys. */
#include "tests/fuzz/fuzz.h"

#include "base/cpu.h"
#include "base/units.h"
#include "store/ribbon/ribbon.h"

#define LARGEST_FILTER (16 * KIB)

/* Whether every key passes. The twins must agree on each. */
static bool all_pass(struct ribbon_shape shape, const uint8_t *bits, struct slice keys)
{
	const struct ribbon portable = { shape, bits }, fast = { shape, bits, cpu_has_avx2() };
	bool all = true;

	for (size_t at = 0; at + sizeof(struct key128) <= keys.len; at += sizeof(struct key128)) {
		struct key128 key = key128_load(keys.data + at);
		bool maybe = ribbon_may_contain(&portable, key);

		ribbon_prefetch(&fast, key);
		if (ribbon_may_contain(&fast, key) != maybe)
			abort();
		all = all && maybe;
	}
	return all;
}

/* In memory of just the filter's size, so that a read past it is seen. */
static void probe_stored(struct ribbon_shape shape, struct slice bytes)
{
	uint8_t *bits = calloc(1, ribbon_size(shape));

	if (!bits)
		abort();
	memcpy(bits, bytes.data, smaller(bytes.len, ribbon_size(shape)));
	all_pass(shape, bits, bytes);
	free(bits);
}

static void probe_built(struct ribbon_shape shape, struct slice keys)
{
	AUTO(ribbon_builder_free) struct ribbon_builder builder = { 0 };
	AUTO(region_free) struct region bits = { 0 };
	struct error err;

	if (ribbon_builder_init(&builder, shape, &err) < 0)
		abort();
	for (size_t at = 0; at + sizeof(struct key128) <= keys.len; at += sizeof(struct key128)) {
		struct key128 key = key128_load(keys.data + at);

		ribbon_builder_add(&builder, &key, 1);
	}
	if (ribbon_builder_finish(&builder, &bits, &err) < 0 || !all_pass(shape, bits.data, keys))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < RIBBON_SHAPE_BYTES)
		return 0;

	struct ribbon_shape shape = ribbon_shape_load((const char *)data);
	struct slice rest = slice_make(data + RIBBON_SHAPE_BYTES, size - RIBBON_SHAPE_BYTES);

	if (ribbon_size(shape) && ribbon_size(shape) <= LARGEST_FILTER) {
		probe_stored(shape, rest);
		probe_built(shape, rest);
	}
	return 0;
}
