/* A stand-alone filter and its file. A trained filter has one stage; the state of `filter dedup` grows more. */
#pragma once

#include "store/bloom/bloom.h"
#include "tools/filter/tokens.h"

#define FILTER_MAX_STAGES 48
#define FILTER_DEFAULT_RATE 1e-6

struct filter_stage {
	struct bloom bloom;
	uint64_t capacity;
	/* Only dedup counts. A trained filter does not, so that a union is byte for byte the filter of the whole. */
	uint64_t added;
};

/* Start with zeros and set the first two fields. */
struct filter {
	enum token_kind tokens;
	double rate; /* as asked for */
	size_t stage_count;
	struct filter_stage stages[FILTER_MAX_STAGES];
};

int filter_add_stage(struct filter *filter, uint64_t capacity, double rate, struct error *err);
void filter_free(struct filter *filter);

/* Marks the keys that a stage from `first` up to `end` may have, and leaves the other marks as they are. */
void filter_probe(const struct filter *filter, size_t first, size_t end, const struct key128 *keys, size_t count,
		  bool *maybe);
/* Refuses a filter that differs in shape or in its kind of token. */
int filter_merge(struct filter *filter, const struct filter *other, struct error *err);

struct filter_summary {
	uint64_t bytes, capacity;
	uint64_t tokens; /* distinct; for a trained filter, judged by its fill, and UINT64_MAX if that is complete */
	double fill, expected_rate;
};

struct filter_summary filter_summarize(const struct filter *filter);

/* "-" is standard input or output. After a failure to load there is nothing to free. */
int filter_load(const char *path, struct filter *filter_r, struct error *err);
int filter_save(const struct filter *filter, const char *path, struct error *err);
