/* What a load left out: the first few entries with their places, and a count for each cause. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

/* So many are shown of those that are too wide, and so many of the rest, so that neither can hide the other. */
#define SKIPS_SHOWN 10
#define SKIP_CAUSES_MAX 64

struct skip {
	size_t input;
	const char *name, *cause; /* borrowed */
	uint64_t line;
	bool wide;
	char text[80];
	uint8_t text_len;
	bool cut;
};

/* { 0 } is empty. */
struct skips {
	uint64_t total, wide;
	struct skip shown[2 * SKIPS_SHOWN]; /* in the order of the input */
	size_t shown_count;
	struct skip_cause {
		const char *cause;
		uint64_t count;
	} causes[SKIP_CAUSES_MAX];
	size_t cause_count;
};

/* Skips must come in the order of the input. Their text is given apart, and cut to fit. */
void skips_add(struct skips *skips, const struct skip *skip, struct slice text);
void skips_merge(struct skips *into, const struct skips *from);

/* Appends lines for the user, escaped for a terminal. */
void skips_describe(const struct skips *skips, struct buf *out);
