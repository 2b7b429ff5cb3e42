#include "tools/filter/seen.h"

#include <math.h>

#define FIRST_CAPACITY (UINT64_C(1) << 18)
/* Each stage costs a probe for every line, so small ones grow fourfold. Large ones double, to spare memory. */
#define DOUBLING_FROM (UINT64_C(1) << 24)
#define TIGHTENING 0.8

static int add_stage(struct filter *filter, uint64_t capacity, struct error *err)
{
	double share = (1 - TIGHTENING) * pow(TIGHTENING, (double)filter->stage_count);

	return filter_add_stage(filter, capacity, filter->rate * share, err);
}

int seen_start(struct filter *filter, struct error *err)
{
	filter->tokens = TOKENS_SEEN;
	return add_stage(filter, FIRST_CAPACITY, err);
}

int seen_add(struct filter *filter, size_t probed, const struct key128 *keys, size_t count, bool *seen,
	     struct error *err)
{
	while (count) {
		struct filter_stage *last = &filter->stages[filter->stage_count - 1];
		uint64_t space = last->capacity - last->added;
		size_t batch = count < space ? count : (size_t)space;

		if (!space && add_stage(filter, last->capacity * (last->capacity < DOUBLING_FROM ? 4 : 2), err) < 0)
			return -1;
		filter_probe(filter, probed, filter->stage_count - 1, keys, batch, seen);
		bloom_add_unseen(&last->bloom, keys, batch, seen);
		for (; batch; batch--, count--, keys++)
			last->added += !*seen++;
	}
	return 0;
}
