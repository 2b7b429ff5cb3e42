#include "store/bulk/table_filter.h"

#include "base/cpu.h"

#define BATCH 512

struct stretch stretch_for(struct key128 first, struct key128 last)
{
	uint64_t span = last.high - first.high;

	if (!span)
		return (struct stretch){ .from = first.high };

	unsigned shift = (unsigned)__builtin_clzll(span);

	return (struct stretch){ first.high, (uint64_t)(((uint128)1 << 127) / ((uint128)(span << shift) + 1)), shift };
}

static int build_bloom(const struct key128 *keys, size_t count, const struct stretch *stretch, double rate,
		       struct filter_shape *shape_r, struct region *bits_r, struct error *err)
{
	struct key128 stretched[BATCH];
	struct bloom bloom;

	if (bloom_init(&bloom, bloom_shape_for(count, rate), err) < 0)
		return -1;
	for (size_t at = 0; at < count; at += BATCH) {
		size_t batch = smaller(count - at, BATCH);

		for (size_t i = 0; i < batch; i++)
			stretched[i] = stretch_key(stretch, keys[at + i]);
		bloom_add_many(&bloom, stretched, batch);
	}
	*shape_r = (struct filter_shape){ { [8] = (char)bloom.shape.lines_per_key, (char)bloom.shape.bits_per_line } };
	save_le64(shape_r->bytes, bloom.shape.lines);
	*bits_r = (struct region){ bloom.bits, bloom_size(bloom.shape) };
	return 0;
}

static struct bloom_shape shape_of_bloom(const struct filter_shape *shape)
{
	struct decoder in = { slice_make(shape->bytes, sizeof(shape->bytes)) };
	struct bloom_shape decoded = bloom_shape_decode(&in);

	return in.failed ? (struct bloom_shape){ 0 } : decoded;
}

static uint64_t size_of_bloom(const struct filter_shape *shape)
{
	return bloom_size(shape_of_bloom(shape));
}

static void attach_bloom(union table_filter *filter, const struct filter_shape *shape, uint8_t *bits)
{
	filter->bloom = (struct bloom){ shape_of_bloom(shape), bits, cpu_has_avx2() };
}

static void prefetch_bloom(const union table_filter *filter, struct key128 key)
{
	bloom_prefetch(&filter->bloom, key);
}

static bool probe_bloom(const union table_filter *filter, struct key128 key)
{
	return bloom_may_contain(&filter->bloom, key);
}

const struct filter_type filter_types[FILTER_KINDS] = {
	[FILTER_BLOOM] = { build_bloom, size_of_bloom, attach_bloom, prefetch_bloom, probe_bloom },
};
