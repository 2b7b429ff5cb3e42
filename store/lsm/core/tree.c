#include "store/lsm/core/tree.h"

#include <stdlib.h>

#include "store/lsm/cells/merge.h"

int tree_create(const struct tree *model, struct tree **tree_r, struct error *err)
{
	struct tree *tree = calloc(1, sizeof(*tree));

	if (!tree)
		return error_no_memory(err);
	atomic_init(&tree->holders, 1);
	if (model && manifest_copy(&model->manifest, &tree->manifest, err) < 0) {
		tree_release(&tree);
		return -1;
	}
	for (size_t i = 0; model && i < model->manifest.family_count; i++) {
		tree->families[i].active = memstore_hold(model->families[i].active);
		tree->families[i].frozen = memstore_hold(model->families[i].frozen);
	}
	*tree_r = tree;
	return 0;
}

struct tree *tree_hold(struct tree *tree)
{
	atomic_fetch_add_explicit(&tree->holders, 1, memory_order_relaxed);
	return tree;
}

static void free_tree(struct tree *tree)
{
	for (size_t i = 0; i < tree->manifest.family_count; i++) {
		struct family_tree *family = &tree->families[i];

		memstore_release(&family->active);
		memstore_release(&family->frozen);
		for (size_t j = 0; family->tables && j < tree->manifest.families[i].table_count; j++)
			table_release(&family->tables[j]);
		free(family->tables);
	}
	manifest_free(&tree->manifest);
	free(tree);
}

void tree_release(struct tree **tree)
{
	if (*tree && atomic_fetch_sub(&(*tree)->holders, 1) == 1)
		free_tree(*tree);
	*tree = NULL;
}

struct table *tree_find_table(const struct tree *tree, size_t family, uint64_t number)
{
	const struct manifest_family *listed = &tree->manifest.families[family];

	for (size_t i = 0; i < listed->table_count; i++)
		if (listed->tables[i].number == number)
			return tree->families[family].tables[i];
	return NULL;
}

int tree_open_memstore(const struct tree *tree, size_t family, struct memstore *memstore, struct cell_cursor **cursor_r,
		       struct error *err)
{
	if (memstore_open_cursor(memstore, cursor_r, err) < 0)
		return -1;
	return deletions_filter(&tree->manifest.families[family].deletions, UINT64_MAX, cursor_r, err);
}

int tree_merge_memstore(const struct tree *tree, size_t family, struct memstore *memstore, struct cell_cursor *merged,
			struct error *err)
{
	struct cell_cursor *source;

	if (!memstore_get_stats(memstore).cells)
		return 0;
	if (tree_open_memstore(tree, family, memstore, &source, err) < 0)
		return -1;
	merged_cursor_add(merged, source);
	return 0;
}

int tree_merge_table(const struct tree *tree, size_t family, size_t at, struct table_reading reading,
		     struct cell_cursor *merged, struct error *err)
{
	const struct manifest_family *listed = &tree->manifest.families[family];
	struct cell_cursor *source;

	if (table_open_cursor(tree->families[family].tables[at], reading, &source, err) < 0 ||
	    deletions_filter(&listed->deletions, listed->tables[at].last_sequence, &source, err) < 0)
		return -1;
	merged_cursor_add(merged, source);
	return 0;
}
