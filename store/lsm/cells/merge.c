#include "store/lsm/cells/merge.h"

#include <stdlib.h>

/* The sequence of a source that knows its key but has yet to seek it. It sorts before that key's cells. */
#define FORESEEN UINT64_MAX

struct merged_cursor {
	struct cell_cursor base;
	size_t count;
	size_t live; /* so many sources stand on a cell: they come first, as a heap */
	struct cell_cursor *sources[];
};

static void swap_sources(struct merged_cursor *merged, size_t a, size_t b)
{
	struct cell_cursor *source = merged->sources[a];

	merged->sources[a] = merged->sources[b];
	merged->sources[b] = source;
}

static bool is_ahead(const struct merged_cursor *merged, size_t a, size_t b)
{
	return stored_cell_precedes(&merged->sources[a]->cell, &merged->sources[b]->cell);
}

static void sift_down(struct merged_cursor *merged, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < merged->live; at = child) {
		if (child + 1 < merged->live && is_ahead(merged, child + 1, child))
			child++;
		if (!is_ahead(merged, child, at))
			break;
		swap_sources(merged, at, child);
	}
}

/* `found` is what the first source's last move gave. */
static void place_first(struct merged_cursor *merged, int found)
{
	if (!found)
		swap_sources(merged, 0, --merged->live);
	sift_down(merged, 0);
}

static int show_first(struct merged_cursor *merged, struct error *err)
{
	while (merged->live && merged->sources[0]->cell.sequence == FORESEEN) {
		int found = merged->sources[0]->seek(merged->sources[0], merged->sources[0]->cell.key, err);

		if (found < 0)
			return -1;
		place_first(merged, found);
	}
	if (merged->live)
		merged->base.cell = merged->sources[0]->cell;
	return merged->live > 0;
}

static int start_source(struct cell_cursor *source, struct slice key, struct error *err)
{
	if (!source->foresee || !source->foresee(source, key))
		return source->seek(source, key, err);
	source->cell.sequence = FORESEEN;
	return 1;
}

static int merged_seek(struct cell_cursor *base, struct slice key, struct error *err)
{
	struct merged_cursor *merged = (struct merged_cursor *)base;

	merged->live = 0;
	for (size_t i = 0; i < merged->count; i++) {
		int found = start_source(merged->sources[i], key, err);

		if (found < 0)
			return -1;
		if (found)
			swap_sources(merged, i, merged->live++);
	}
	for (size_t i = merged->live / 2; i-- > 0;)
		sift_down(merged, i);
	return show_first(merged, err);
}

static int merged_next(struct cell_cursor *base, struct error *err)
{
	struct merged_cursor *merged = (struct merged_cursor *)base;
	int found = merged->sources[0]->next(merged->sources[0], err);

	if (found < 0)
		return -1;
	place_first(merged, found);
	return show_first(merged, err);
}

static void merged_close(struct cell_cursor *base)
{
	struct merged_cursor *merged = (struct merged_cursor *)base;

	for (size_t i = 0; i < merged->count; i++)
		cell_cursor_close(&merged->sources[i]);
	free(merged);
}

int merged_cursor_open(size_t capacity, struct cell_cursor **cursor_r, struct error *err)
{
	struct merged_cursor *merged = calloc(1, sizeof(*merged) + capacity * sizeof(merged->sources[0]));

	if (!merged)
		return error_no_memory(err);
	merged->base = (struct cell_cursor){ merged_seek, merged_next, merged_close };
	*cursor_r = &merged->base;
	return 0;
}

void merged_cursor_add(struct cell_cursor *merged, struct cell_cursor *source)
{
	struct merged_cursor *self = (struct merged_cursor *)merged;

	self->sources[self->count++] = source;
}
