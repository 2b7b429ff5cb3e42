/* Builds a filter of the tokens in some files. */
#pragma once

#include "tools/filter/filter.h"
#include "tools/input/records.h"

/* Gives the keys of a stream's tokens to `take`, in order and from one thread at a time. */
typedef int train_take_fn(void *context, const struct key128 *keys, size_t count, struct error *err);
int train_read_keys(struct records *stream, enum token_kind tokens, train_take_fn *take, void *context,
		    struct error *err);

struct training {
	char *const *paths;
	size_t path_count;
	uint64_t count; /* of distinct tokens to make room for; 0 to count them first */
	const char *encoding; /* NULL: from the content */

	uint64_t distinct; /* found: exact up to a million, and within 0.6% beyond */
	bool overfull; /* more than `count`, beyond doubt */
};

/* The filter has its kind of token and its rate, and gets its stage. */
int train_filter(struct training *training, struct filter *filter, struct error *err);
