#include "store/lsm/maintenance/reclaim.h"

#include "store/common/damage.h"
#include "store/lsm/maintenance/compact.h"
#include "store/lsm/maintenance/edit.h"
#include "store/lsm/maintenance/flush.h"
#include "store/lsm/maintenance/reserve.h"

struct purge {
	size_t family;
	struct deletions deletions; /* as they were when it began; one that is made meanwhile waits for the next */
	bool in_memory; /* they may hide cells that are not in tables yet */
};

/* Damage under the prefix counts as a yes, since the rewrite may well get past it. */
static int holds_hidden(struct store *store, struct table *table, const struct deletion *deletion, struct error *err)
{
	AUTO(cell_cursor_close) struct cell_cursor *cursor = NULL;
	struct slice prefix = buf_slice(&deletion->prefix);
	int found = table_open_cursor(table, (struct table_reading){ 0 }, &cursor, err) < 0
			    ? -1
			    : cursor->seek(cursor, prefix, err);

	for (; found > 0 && slice_starts_with(cursor->cell.key, prefix); found = cursor->next(cursor, err)) {
		if (store->interrupted)
			return error_code(err, ECANCELED, "the compaction was interrupted");
		if (cursor->cell.sequence <= deletion->sequence)
			return 1;
	}
	return found >= 0 ? 0 : error_is_lasting(err) ? 1 : -1;
}

/* Returns 1 if the family has a table at that place, and steps past it once it is clean. */
static int purge_table(struct store *store, const struct purge *purge, size_t *at, struct error *err)
{
	struct tree *tree = lsm_hold_tree(store);
	bool exists = *at < tree->manifest.families[purge->family].table_count;
	int held = 0;

	for (size_t i = 0; exists && !held && i < purge->deletions.count; i++)
		held = holds_hidden(store, tree->families[purge->family].tables[*at], &purge->deletions.items[i], err);
	tree_release(&tree);
	if (held < 0 || (held && lsm_compact(store, purge->family, (struct compaction_plan){ *at, 1 }, err) < 0))
		return -1;
	/* After a rewrite the place is looked at again, since the table may have left nothing. */
	*at += !held;
	return exists;
}

/* A table that is damaged, or too large for the room that is left, does not keep the others from shrinking. */
static int purge_tables(struct store *store, const struct purge *purge, struct error *err)
{
	struct error later;
	int result = 0;

	/* Other writes fill the reserve again, so each table gets it only once. */
	for (size_t at = 0, helped = SIZE_MAX;;) {
		struct error *failure = result < 0 ? &later : err;
		int more = purge_table(store, purge, &at, failure);

		if (!more)
			return result;
		if (more > 0 || (helped != at && lsm_take_reserve(store, failure))) {
			helped = more > 0 ? SIZE_MAX : at;
			continue;
		}
		if (!error_is_lasting(failure) && !error_is_full_disk(failure))
			return -1;
		result = -1;
		at++;
	}
}

static int begin_purge(struct store *store, struct purge *purge, struct error *err)
{
	AUTO(tree_release) struct tree *tree = lsm_hold_tree(store);
	const struct deletions *deletions = &tree->manifest.families[purge->family].deletions;

	for (size_t i = 0; i < deletions->count; i++)
		purge->in_memory |= deletions->items[i].sequence > tree->manifest.flushed_sequence;
	return deletions_add_all(&purge->deletions, deletions, err);
}

static int change_purged(struct tree *next, void *context, struct error *err)
{
	const struct purge *purge = context;

	deletions_remove_all(&next->manifest.families[purge->family].deletions, &purge->deletions);
	return 0;
}

static int flush_hidden(struct store *store, struct error *err)
{
	if (lsm_flush_all(store, err) == 0)
		return 0;
	return lsm_take_reserve(store, err) ? lsm_flush_all(store, err) : -1;
}

/* The tables go first, since they may make room for the flush; and again, since one under way may add hidden cells. */
static int carry_out(struct store *store, struct purge *purge, struct error *err)
{
	if (purge_tables(store, purge, err) < 0)
		return -1;
	if (purge->in_memory && (flush_hidden(store, err) < 0 || purge_tables(store, purge, err) < 0))
		return -1;
	return lsm_edit(store, &(struct edit){ change_purged, purge }, err);
}

int lsm_reclaim(struct store *store, size_t family, struct error *err)
{
	struct purge purge = { family };
	int result = begin_purge(store, &purge, err);

	if (result == 0 && purge.deletions.count)
		result = carry_out(store, &purge, err);
	deletions_free(&purge.deletions);
	return result;
}
