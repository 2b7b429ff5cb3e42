/* Memory that is given out piece by piece, and freed all at once. { 0 } is an empty arena. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

struct arena {
	struct arena_piece *last;
	bool failed; /* an allocation did, so a caller copies freely and asks arena_check() once */
};

/* A copy of the bytes, aligned for any type, with a NUL after it. NULL if memory runs out. */
void *arena_copy(struct arena *arena, const void *data, size_t len);
/* Likewise, but empty if memory runs out. */
struct slice arena_text(struct arena *arena, struct slice text);
int arena_check(const struct arena *arena, struct error *err);
void arena_free(struct arena *arena);

/* Appends a copy of `value` to the list that starts at `first`, and whose items have a field named `next`. */
#define ARENA_APPEND(arena, first, value) \
	do { \
		__typeof__(first) *end_ = &(first); \
		while (*end_) \
			end_ = &(*end_)->next; \
		*end_ = arena_copy(arena, &(value), sizeof(value)); \
	} while (0)
