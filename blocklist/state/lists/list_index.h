/*
 * Which of many small lists can hold a key. It is a Bloom filter for each list, laid side by side so that one probe
 * asks them all: a row for each bit, and a column for each list. Bits are only ever set, so views share the rows, and a
 * change adds only what it brought. Safe from many threads.
 */
#pragma once

#include "blocklist/state/lists/view.h"

/* The lists of one view, as the index knows them. */
struct list_roster {
	const struct list **columns; /* NULL where the index does not speak for a list */
	const struct list **others; /* those that must be asked about every key */
	size_t other_count;
};

/* For view_build(): gives each list its column, and fills it at once if the view before was indexed. */
int list_index_create(struct view *view, const struct view *before, struct error *err);
void list_index_destroy(struct list_index **index);

/* Reads the small lists that the index lacks, until `*stop` (which may be NULL) is set. One that fails is left out. */
void list_index_fill(const struct view *view, const atomic_bool *stop);
/* Must be told of each listing before it is stored. */
int list_index_add(const struct view *view, const char *name, struct slice entry, struct error *err);

/* NULL until it is filled, and for a view with few lists. */
const struct list_roster *list_index_roster(const struct view *view);
/* Shows each list of the roster's columns that may hold any of the keys, which are MD5 digests. */
void list_index_find(const struct view *view, const struct key128 *keys, size_t count,
		     void (*visit)(void *context, const struct list *list), void *context);
