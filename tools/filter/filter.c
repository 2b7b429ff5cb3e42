#include "tools/filter/filter.h"

#include "base/units.h"

int filter_add_stage(struct filter *filter, uint64_t capacity, double rate, struct error *err)
{
	if (filter->stage_count == FILTER_MAX_STAGES)
		return error_set(err, "the filter has %d stages, the limit; start a new one", FILTER_MAX_STAGES);

	struct filter_stage *stage = &filter->stages[filter->stage_count];

	*stage = (struct filter_stage){ .capacity = capacity };
	if (bloom_init(&stage->bloom, bloom_shape_for(capacity, rate), err) < 0)
		return -1;
	filter->stage_count++;
	return 0;
}

void filter_free(struct filter *filter)
{
	while (filter->stage_count)
		bloom_free(&filter->stages[--filter->stage_count].bloom);
}

void filter_probe(const struct filter *filter, size_t first, size_t end, const struct key128 *keys, size_t count,
		  bool *maybe)
{
	for (size_t done = 0; done < count; done += TOKEN_BATCH) {
		size_t batch = count - done < TOKEN_BATCH ? count - done : TOKEN_BATCH;
		bool in_stage[TOKEN_BATCH];

		for (size_t stage = first; stage < end; stage++) {
			bloom_probe_many(&filter->stages[stage].bloom, keys + done, batch, in_stage);
			for (size_t i = 0; i < batch; i++)
				maybe[done + i] |= in_stage[i];
		}
	}
}

int filter_merge(struct filter *filter, const struct filter *other, struct error *err)
{
	struct filter_stage *ours = &filter->stages[0];
	const struct filter_stage *theirs = &other->stages[0];

	if (filter->tokens == TOKENS_SEEN || other->tokens == TOKENS_SEEN)
		return error_set(err, "the state of `filter dedup` cannot be merged; give filters from `filter train`");
	if (filter->tokens != other->tokens)
		return error_set(err, "one holds %s and the other %s; train both with the same --tokens",
				 token_kind_name(filter->tokens), token_kind_name(other->tokens));
	if (!bloom_shape_equal(ours->bloom.shape, theirs->bloom.shape))
		return error_set(
			err,
			"they differ in shape, one being sized for %s tokens at %g and the other for %s at %g; "
			"train both with the same --count and --fpr",
			format_count(ours->capacity).text, filter->rate, format_count(theirs->capacity).text,
			other->rate);
	bloom_merge(&ours->bloom, &theirs->bloom);
	return 0;
}

struct filter_summary filter_summarize(const struct filter *filter)
{
	struct filter_summary summary = { 0 };
	double set_bytes = 0;

	for (size_t i = 0; i < filter->stage_count; i++) {
		const struct filter_stage *stage = &filter->stages[i];
		struct bloom_shape shape = stage->bloom.shape;
		double fill = bloom_fill(&stage->bloom);
		uint64_t tokens = filter->tokens == TOKENS_SEEN ? stage->added : bloom_estimate_count(shape, fill);

		summary.bytes += bloom_size(shape);
		summary.capacity += stage->capacity;
		summary.tokens += tokens;
		summary.expected_rate += (1 - summary.expected_rate) * bloom_expected_rate(shape, tokens);
		set_bytes += fill * (double)bloom_size(shape);
	}
	summary.fill = set_bytes / (double)summary.bytes;
	return summary;
}
