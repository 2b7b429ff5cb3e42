/* Puts the texts of a range of a run in byte order, in memory. */
#pragma once

#include "base/region.h"
#include "store/bulk/bulk.h"

struct text_place {
	uint64_t word; /* eight bytes of the text, while it is sorted */
	uint64_t offset : 48, len : 14, state : 2;
};

/* { 0 } is an empty one. */
struct sorted_texts {
	struct region memory;
	char *bytes;
	size_t len, capacity;
	struct text_place *places;
	size_t count;
	uint64_t missing; /* listed and excepted keys that have no text */
};

uint64_t sorted_texts_memory(struct run_range range);
/* Replaces what `texts` held, in the same memory if it fits. */
int sorted_texts_read(struct run_range range, struct sorted_texts *texts, struct error *err);
void sorted_texts_free(struct sorted_texts *texts);

static inline struct slice sorted_text(const struct sorted_texts *texts, size_t at)
{
	return slice_make(texts->bytes + texts->places[at].offset, texts->places[at].len);
}
