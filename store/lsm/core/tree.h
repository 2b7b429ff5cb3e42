/* The store at one moment: a manifest, with its tables open and its MemStores. Never changed once readers can see it.
 */
#pragma once

#include "store/lsm/cells/memstore.h"
#include "store/lsm/files/manifest.h"
#include "store/lsm/table/table.h"

struct family_tree {
	struct memstore *active; /* what the active WAL holds */
	struct memstore *frozen; /* what the frozen WAL holds, until it is flushed; else NULL */
	struct table **tables; /* as the manifest lists them */
};

struct tree {
	_Atomic unsigned holders;
	struct manifest manifest;
	struct family_tree families[FAMILIES_MAX];
};

/* A copy of the manifest, with the same MemStores and no tables yet. NULL gives empty tree. */
int tree_create(const struct tree *model, struct tree **tree_r, struct error *err);
struct tree *tree_hold(struct tree *tree);
void tree_release(struct tree **tree);

/* NULL if the family has no table of that number. */
struct table *tree_find_table(const struct tree *tree, size_t family, uint64_t number);

/* These leave out the cells that the family's deletions hide. The cursors outlive the tree. */

int tree_open_memstore(const struct tree *tree, size_t family, struct memstore *memstore, struct cell_cursor **cursor_r,
		       struct error *err);
/* Adds a cursor for the MemStore, which may be NULL, to a merged one. */
int tree_merge_memstore(const struct tree *tree, size_t family, struct memstore *memstore, struct cell_cursor *merged,
			struct error *err);
/* The same for the table at that place. */
int tree_merge_table(const struct tree *tree, size_t family, size_t at, struct table_reading reading,
		     struct cell_cursor *merged, struct error *err);
