#include "base/arena.h"

#include <stdlib.h>

struct arena_piece {
	struct arena_piece *before;
	max_align_t bytes[];
};

void *arena_copy(struct arena *arena, const void *data, size_t len)
{
	struct arena_piece *piece = calloc(1, sizeof(*piece) + len + 1);

	arena->failed |= !piece;
	if (!piece)
		return NULL;
	piece->before = arena->last;
	arena->last = piece;
	return len ? memcpy(piece->bytes, data, len) : piece->bytes;
}

struct slice arena_text(struct arena *arena, struct slice text)
{
	const char *copy = text.len ? arena_copy(arena, text.data, text.len) : NULL;

	return copy ? slice_make(copy, text.len) : slice_of("");
}

int arena_check(const struct arena *arena, struct error *err)
{
	return arena->failed ? error_no_memory(err) : 0;
}

void arena_free(struct arena *arena)
{
	for (struct arena_piece *piece; (piece = arena->last); free(piece))
		arena->last = piece->before;
}
