#include "store/lsm/cells/deletion.h"

#include <stdlib.h>

struct filtered_cursor {
	struct cell_cursor base;
	struct cell_cursor *source;
	uint64_t last_sequence;
	struct deletions deletions;
	struct buf beyond;
};

/* The count, if the prefix is not there. */
static size_t place_of(const struct deletions *deletions, struct slice prefix)
{
	size_t at = 0;

	while (at < deletions->count && !slice_equal(buf_slice(&deletions->items[at].prefix), prefix))
		at++;
	return at;
}

int deletions_add(struct deletions *deletions, struct slice prefix, uint64_t sequence, struct error *err)
{
	size_t at = place_of(deletions, prefix), capacity = deletions->count;

	if (at == deletions->count) {
		if (array_reserve(&deletions->items, &capacity, at + 1, sizeof(*deletions->items), err) < 0)
			return -1;
		deletions->items[deletions->count++] = (struct deletion){ 0 };
		buf_append_slice(&deletions->items[at].prefix, prefix);
	}
	deletions->items[at].sequence = sequence;
	return buf_check(&deletions->items[at].prefix, err);
}

int deletions_add_all(struct deletions *deletions, const struct deletions *others, struct error *err)
{
	for (size_t i = 0; i < others->count; i++)
		if (deletions_add(deletions, buf_slice(&others->items[i].prefix), others->items[i].sequence, err) < 0)
			return -1;
	return 0;
}

void deletions_remove_all(struct deletions *deletions, const struct deletions *others)
{
	for (size_t i = 0; i < others->count; i++) {
		size_t at = place_of(deletions, buf_slice(&others->items[i].prefix));

		if (at < deletions->count && deletions->items[at].sequence == others->items[i].sequence) {
			buf_free(&deletions->items[at].prefix);
			deletions->items[at] = deletions->items[--deletions->count];
		}
	}
}

void deletions_free(struct deletions *deletions)
{
	for (size_t i = 0; i < deletions->count; i++)
		buf_free(&deletions->items[i].prefix);
	free(deletions->items);
	*deletions = (struct deletions){ 0 };
}

/* Of those that cover the key, the one that goes furthest, or NULL. */
static const struct deletion *find_deletion(const struct deletions *deletions, struct slice key)
{
	const struct deletion *found = NULL;

	for (size_t i = 0; i < deletions->count; i++) {
		const struct deletion *deletion = &deletions->items[i];

		if (slice_starts_with(key, buf_slice(&deletion->prefix)) &&
		    (!found || deletion->sequence > found->sequence))
			found = deletion;
	}
	return found;
}

uint64_t deletions_reach(const struct deletions *deletions, struct slice key)
{
	const struct deletion *deletion = find_deletion(deletions, key);

	return deletion ? deletion->sequence : 0;
}

/* Seeks the source, to the key or else past the prefixes around it that hide all the source has of them. */
static int seek_source(struct filtered_cursor *cursor, struct slice key, struct error *err)
{
	const struct deletion *deletion;
	struct buf *beyond = &cursor->beyond;

	while ((deletion = find_deletion(&cursor->deletions, key)) && deletion->sequence >= cursor->last_sequence) {
		buf_clear(beyond);
		buf_append_slice(beyond, buf_slice(&deletion->prefix));
		if (buf_check(beyond, err) < 0)
			return -1;
		while (beyond->len && (uint8_t)beyond->data[beyond->len - 1] == UINT8_MAX)
			beyond->len--;
		if (!beyond->len)
			return 0;
		((uint8_t *)beyond->data)[beyond->len - 1]++;
		key = buf_slice(beyond);
	}
	return cursor->source->seek(cursor->source, key, err);
}

/* `found` is what the source's last move gave. */
static int skip_hidden(struct filtered_cursor *cursor, int found, struct error *err)
{
	struct cell_cursor *source = cursor->source;

	while (found > 0) {
		uint64_t reach = deletions_reach(&cursor->deletions, source->cell.key);

		if (!reach || source->cell.sequence > reach) {
			cursor->base.cell = source->cell;
			break;
		}
		found = reach >= cursor->last_sequence ? seek_source(cursor, source->cell.key, err)
						       : source->next(source, err);
	}
	return found;
}

static int filtered_seek(struct cell_cursor *base, struct slice key, struct error *err)
{
	struct filtered_cursor *cursor = (struct filtered_cursor *)base;

	return skip_hidden(cursor, seek_source(cursor, key, err), err);
}

static int filtered_next(struct cell_cursor *base, struct error *err)
{
	struct filtered_cursor *cursor = (struct filtered_cursor *)base;

	return skip_hidden(cursor, cursor->source->next(cursor->source, err), err);
}

static void filtered_close(struct cell_cursor *base)
{
	struct filtered_cursor *cursor = (struct filtered_cursor *)base;

	cell_cursor_close(&cursor->source);
	deletions_free(&cursor->deletions);
	buf_free(&cursor->beyond);
	free(cursor);
}

int deletions_filter(const struct deletions *deletions, uint64_t last_sequence, struct cell_cursor **cursor,
		     struct error *err)
{
	if (!deletions->count)
		return 0;

	struct filtered_cursor *filtered = malloc(sizeof(*filtered));
	int result = filtered ? 0 : error_no_memory(err);

	if (filtered) {
		*filtered = (struct filtered_cursor){ { filtered_seek, filtered_next, filtered_close },
						      *cursor,
						      last_sequence };
		*cursor = &filtered->base;
		result = deletions_add_all(&filtered->deletions, deletions, err);
	}
	if (result < 0)
		cell_cursor_close(cursor);
	return result;
}
