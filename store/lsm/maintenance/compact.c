#include "store/lsm/maintenance/compact.h"

#include <stdlib.h>

#include "base/units.h"
#include "store/lsm/cells/merge.h"
#include "store/lsm/maintenance/edit.h"
#include "store/lsm/maintenance/obsolete.h"
#include "store/lsm/maintenance/rewrite.h"

struct compaction {
	struct compaction_plan plan;
	struct rewrite rewrite;
};

static int open_inputs(struct store *store, const struct tree *tree, struct compaction *compaction, struct error *err)
{
	struct rewrite *rewrite = &compaction->rewrite;
	size_t family = rewrite->family, first = compaction->plan.first + compaction->plan.expired;
	size_t count = compaction->plan.count - compaction->plan.expired;

	if (!count)
		return 0;
	rewrite->outputs = calloc(count, sizeof(*rewrite->outputs));
	if (!rewrite->outputs)
		return error_no_memory(err);
	rewrite->output_count = plan_outputs(tree->manifest.families[family].tables + first, count,
					     lsm_plan_limits(store, tree, family).largest, rewrite->outputs);

	uint64_t number = lsm_number_outputs(store, &store->families[family].outputs, rewrite->output_count);

	for (size_t i = 0; i < rewrite->output_count; i++)
		rewrite->outputs[i].number = number + i;
	if (merged_cursor_open(count, &rewrite->source, err) < 0)
		return -1;
	for (size_t i = first; i < first + count; i++)
		if (tree_merge_table(tree, family, i, (struct table_reading){ 0 }, rewrite->source, err) < 0)
			return -1;
	return 0;
}

/* So that the filter is not sized for keys that a deletion has taken. */
static int count_keys(struct rewrite *rewrite, struct error *err)
{
	struct cell_cursor *source = rewrite->source;
	uint64_t cells = 0;
	int found = source->seek(source, slice_of(""), err);

	for (; found > 0 && !*rewrite->stop; found = source->next(source, err))
		cells++;
	for (size_t i = 0; found == 0 && i < rewrite->output_count; i++)
		if (cells < rewrite->outputs[i].keys)
			rewrite->outputs[i].keys = cells;
	return found < 0 ? -1 : 0;
}

static int change_compacted(struct tree *next, void *context, struct error *err)
{
	const struct compaction *compaction = context;
	const struct rewrite *rewrite = &compaction->rewrite;

	return manifest_splice_tables(&next->manifest.families[rewrite->family], compaction->plan.first,
				      compaction->plan.count, rewrite->outputs, rewrite->output_count, err);
}

int lsm_compact(struct store *store, size_t family, struct compaction_plan plan, struct error *err)
{
	struct family_state *state = &store->families[family];
	struct compaction compaction = { plan, { family, store->dir, NULL, plan.cutoff, plan.first == 0 } };
	struct rewrite *rewrite = &compaction.rewrite;

	if (!plan.count)
		return 0;
	rewrite->stop = &store->interrupted;

	struct tree *tree = lsm_hold_tree(store);
	int result = open_inputs(store, tree, &compaction, err);
	bool has_deletions = tree->manifest.families[family].deletions.count;

	/* A long compaction must not pin the MemStores, or other families' tables. */
	tree_release(&tree);
	if (result == 0 && rewrite->source && has_deletions)
		result = count_keys(rewrite, err);
	if (result == 0 && rewrite->source)
		result = lsm_rewrite(store, rewrite, err);
	cell_cursor_close(&rewrite->source);
	if (result == 0)
		result = lsm_edit(store, &(struct edit){ change_compacted, &compaction }, err);
	if (result == 0) {
		state->compactions++;
		for (size_t i = 0; i < rewrite->output_count; i++)
			state->bytes_compacted += rewrite->outputs[i].bytes;
		lsm_warm_new_tables(store);
	}
	free(rewrite->outputs);
	lsm_end_outputs(store, &state->outputs);
	return result;
}

/* A compaction that nobody asked for must not take the room that writes need. */
static int check_space(struct store *store, size_t family, uint64_t bytes, struct error *err)
{
	uint64_t space, needed = bytes + store->families[family].memstore_bytes;

	if (!bytes || env_free_space(store->env, store->dir, &space, err) < 0 || space >= needed)
		return 0;
	return error_code(err, ENOSPC, "a compaction needs %s in %s, which has %s free", format_size(needed).text,
			  store->dir, format_size(space).text);
}

int lsm_compact_due(struct store *store, size_t family, struct error *err)
{
	struct tree *tree = lsm_hold_tree(store);
	struct compaction_plan plan = lsm_plan_due(store, tree, family);

	tree_release(&tree);
	if (!plan.count)
		return 0;
	if (check_space(store, family, plan.bytes, err) < 0)
		return -1;
	return lsm_compact(store, family, plan, err) < 0 ? -1 : 1;
}
