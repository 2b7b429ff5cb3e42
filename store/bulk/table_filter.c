#include "store/bulk/table_filter.h"

#include "base/cpu.h"

#define BATCH 512
#define RIBBON_KEYS_AHEAD 16

struct stretch stretch_for(struct key128 first, struct key128 last)
{
	uint64_t span = last.high - first.high;

	if (!span)
		return (struct stretch){ .from = first.high };

	unsigned shift = (unsigned)__builtin_clzll(span);

	return (struct stretch){ first.high, (uint64_t)(((uint128)1 << 127) / ((uint128)(span << shift) + 1)), shift };
}

/* Stretches the first BATCH of the keys, or all if they are fewer, and returns how many. */
static size_t stretch_batch(const struct stretch *stretch, const struct key128 *keys, size_t count,
			    struct key128 stretched_r[BATCH])
{
	count = smaller(count, BATCH);
	for (size_t i = 0; i < count; i++)
		stretched_r[i] = stretch_key(stretch, keys[i]);
	return count;
}

static int build_bloom(const struct key128 *keys, size_t count, const struct stretch *stretch, double rate,
		       struct filter_shape *shape_r, struct region *bits, struct error *err)
{
	struct key128 stretched[BATCH];
	struct bloom bloom = { bloom_shape_for(count, rate), .avx2 = cpu_has_avx2() };

	if (region_reserve(bits, bloom_size(bloom.shape), err) < 0)
		return -1;
	bloom.bits = memset(bits->data, 0, bloom_size(bloom.shape));
	for (size_t at = 0; at < count; at += BATCH)
		bloom_add_many(&bloom, stretched, stretch_batch(stretch, keys + at, count - at, stretched));
	*shape_r = (struct filter_shape){ { [8] = (char)bloom.shape.lines_per_key, (char)bloom.shape.bits_per_line } };
	save_le64(shape_r->bytes, bloom.shape.lines);
	return 0;
}

static uint64_t memory_for_bloom(uint64_t count, double rate)
{
	return bloom_size(bloom_shape_for(count, rate));
}

static struct bloom_shape shape_of_bloom(const struct filter_shape *shape)
{
	struct decoder in = { slice_make(shape->bytes, sizeof(shape->bytes)) };
	struct bloom_shape decoded = bloom_shape_decode(&in);

	if (in.failed)
		return (struct bloom_shape){ 0 };
	return decoded;
}

static uint64_t size_of_bloom(const struct filter_shape *shape)
{
	return bloom_size(shape_of_bloom(shape));
}

static void attach_bloom(union table_filter *filter, const struct filter_shape *shape, uint8_t *bits)
{
	filter->bloom = (struct bloom){ shape_of_bloom(shape), bits, cpu_has_avx2() };
}

static void probe_bloom(const union table_filter *const *filters, const struct key128 *keys, size_t count,
			bool *maybe_r)
{
	const struct bloom *blooms[FILTER_BATCH];

	for (size_t i = 0; i < count; i++)
		blooms[i] = &filters[i]->bloom;
	if (count)
		bloom_probe_each(blooms, keys, count, maybe_r);
}

static int build_ribbon(const struct key128 *keys, size_t count, const struct stretch *stretch, double rate,
			struct filter_shape *shape_r, struct region *bits, struct error *err)
{
	AUTO(ribbon_builder_free) struct ribbon_builder builder = { 0 };
	struct key128 stretched[BATCH];

	region_free(bits);
	if (ribbon_builder_init(&builder, ribbon_shape_for(count, rate), err) < 0)
		return -1;
	for (size_t at = 0; at < count; at += BATCH)
		ribbon_builder_add(&builder, stretched, stretch_batch(stretch, keys + at, count - at, stretched));
	ribbon_shape_save(shape_r->bytes, builder.shape);
	return ribbon_builder_finish(&builder, bits, err);
}

static uint64_t memory_for_ribbon(uint64_t count, double rate)
{
	return ribbon_build_memory(ribbon_shape_for(count, rate));
}

static uint64_t size_of_ribbon(const struct filter_shape *shape)
{
	return ribbon_size(ribbon_shape_load(shape->bytes));
}

static void attach_ribbon(union table_filter *filter, const struct filter_shape *shape, uint8_t *bits)
{
	filter->ribbon = (struct ribbon){ ribbon_shape_load(shape->bytes), bits, cpu_has_avx2() };
}

static void probe_ribbon(const union table_filter *const *filters, const struct key128 *keys, size_t count,
			 bool *maybe_r)
{
	for (size_t i = 0, fetched = 0; i < count; i++) {
		for (; fetched < smaller(i + RIBBON_KEYS_AHEAD, count); fetched++)
			ribbon_prefetch(&filters[fetched]->ribbon, keys[fetched]);
		maybe_r[i] = ribbon_may_contain(&filters[i]->ribbon, keys[i]);
	}
}

const struct filter_type filter_types[FILTER_KINDS] = {
	[FILTER_BLOOM] = { build_bloom, memory_for_bloom, size_of_bloom, attach_bloom, probe_bloom },
	[FILTER_RIBBON] = { build_ribbon, memory_for_ribbon, size_of_ribbon, attach_ribbon, probe_ribbon },
};
