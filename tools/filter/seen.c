#include "tools/filter/seen.h"

#include <math.h>

#define FIRST_CAPACITY (UINT64_C(1) << 18)
/* Each layer costs a probe for every line, so small ones grow fourfold. Large ones double, to spare memory. */
#define DOUBLING_FROM (UINT64_C(1) << 24)
#define TIGHTENING 0.8
#define KEYS_AHEAD 12

static int add_layer(struct filter *filter, uint64_t capacity, struct error *err)
{
	double share = (1 - TIGHTENING) * pow(TIGHTENING, (double)filter->layer_count);

	return filter_add_layer(filter, capacity, filter->rate * share, err);
}

int seen_start(struct filter *filter, struct error *err)
{
	filter->tokens = TOKENS_SEEN;
	return add_layer(filter, FIRST_CAPACITY, err);
}

/* The last layer has room for all of these keys, which are at most TOKEN_BATCH. */
static void add_batch(struct filter *filter, const struct key128 *keys, size_t count, bool *seen_r)
{
	struct filter_layer *last = &filter->layers[filter->layer_count - 1];

	filter_probe(filter, filter->layer_count - 1, keys, count, seen_r);
	for (size_t i = 0; i < count + KEYS_AHEAD; i++) {
		if (i < count && !seen_r[i])
			bloom_prefetch(&last->bloom, keys[i]);
		if (i < KEYS_AHEAD || seen_r[i - KEYS_AHEAD])
			continue;
		seen_r[i - KEYS_AHEAD] = bloom_may_contain(&last->bloom, keys[i - KEYS_AHEAD]);
		if (!seen_r[i - KEYS_AHEAD]) {
			bloom_add(&last->bloom, keys[i - KEYS_AHEAD]);
			last->added++;
		}
	}
}

int seen_add(struct filter *filter, const struct key128 *keys, size_t count, bool *seen_r, struct error *err)
{
	for (size_t done = 0; done < count;) {
		const struct filter_layer *last = &filter->layers[filter->layer_count - 1];
		uint64_t room = last->capacity - last->added, batch = count - done;

		if (!room && add_layer(filter, last->capacity * (last->capacity < DOUBLING_FROM ? 4 : 2), err) < 0)
			return -1;
		batch = batch < room ? batch : room;
		batch = batch < TOKEN_BATCH ? batch : TOKEN_BATCH;
		add_batch(filter, keys + done, batch, seen_r + done);
		done += batch;
	}
	return 0;
}
