/* The read path: snapshots, lookups and scans. */
#include <stdlib.h>

#include "store/bloom/bloom.h"
#include "store/lsm/cells/merge.h"
#include "store/lsm/cells/retention.h"
#include "store/lsm/core/state.h"

struct snapshot {
	struct store *store;
	struct tree *tree;
	uint64_t sequence, now;
};

struct scan {
	struct cell_cursor *merged; /* holds the MemStores and tables */
	uint64_t sequence;
	struct scan_range range;
	struct retention retention;
	bool key_given; /* a cell of the key that `retention` is at */
	enum { SCAN_NEW, SCAN_OPEN, SCAN_ENDED, SCAN_FAILED } state;
	struct error failure;
	char bounds[];
};

/* Under the lock, so that no later write has gone to a MemStore that this tree lacks. */
static struct snapshot pin(struct store *store, uint64_t now)
{
	pthread_mutex_lock(&store->mutex);

	struct snapshot snapshot = { store, tree_hold(store->tree), store->sequence, now };

	pthread_mutex_unlock(&store->mutex);
	return snapshot;
}

int snapshot_take(struct store *store, struct snapshot **snapshot_r, struct error *err)
{
	struct snapshot *snapshot = malloc(sizeof(*snapshot));

	if (!snapshot)
		return error_no_memory(err);
	*snapshot = pin(store, env_now(store->env));
	*snapshot_r = snapshot;
	return 0;
}

void snapshot_release(struct snapshot **snapshot)
{
	if (*snapshot)
		tree_release(&(*snapshot)->tree);
	free(*snapshot);
	*snapshot = NULL;
}

/* The key's newest cell, even if that is a tombstone or has expired. */
static int find_newest(const struct snapshot *snapshot, size_t place, struct slice key, struct stored_cell *cell_r,
		       struct buf *value, struct error *err)
{
	const struct family_tree *family = &snapshot->tree->families[place];
	const struct manifest_family *listed = &snapshot->tree->manifest.families[place];
	uint64_t hidden = deletions_reach(&listed->deletions, key);
	struct key128 hash = bloom_hash(key);
	int found = 0;

	for (size_t i = 0; i < listed->table_count; i++)
		table_prefetch(family->tables[i], hash);
	if (memstore_get(family->active, key, hash, snapshot->sequence, cell_r) ||
	    (family->frozen && memstore_get(family->frozen, key, hash, snapshot->sequence, cell_r))) {
		buf_clear(value);
		buf_append_slice(value, cell_r->value);
		found = value->failed ? error_no_memory(err) : 1;
	}
	for (size_t i = listed->table_count; !found && i-- > 0 && listed->tables[i].last_sequence > hidden;)
		found = table_get(family->tables[i], key, hash, cell_r, value, err);
	if (found > 0 && cell_r->sequence <= hidden)
		cell_r->deleted = true;
	return found;
}

int snapshot_get(struct snapshot *snapshot, unsigned family, struct slice key, struct buf *value, struct error *err)
{
	struct stored_cell cell;
	int place = lsm_place_of(snapshot->store, family, err);
	int found = place < 0 ? -1 : find_newest(snapshot, (size_t)place, key, &cell, value, err);

	if (found <= 0 || !cell_ends_key(&cell, lsm_cutoff(snapshot->store, (size_t)place, snapshot->now)))
		return found;
	buf_clear(value);
	return 0;
}

int store_get(struct store *store, unsigned family, struct slice key, struct buf *value, struct error *err)
{
	bool expires = family < store->given_count && store->families[store->places[family]].time_to_live;
	struct snapshot snapshot = pin(store, expires ? env_now(store->env) : 0);
	int found = snapshot_get(&snapshot, family, key, value, err);

	tree_release(&snapshot.tree);
	return found;
}

static int merge_sources(struct scan *scan, const struct tree *tree, size_t place, struct error *err)
{
	const struct family_tree *family = &tree->families[place];
	const struct table_reading reading = { true, scan->range.damage, scan->range.salted };
	size_t table_count = tree->manifest.families[place].table_count;

	if (merged_cursor_open(table_count + 2, &scan->merged, err) < 0 ||
	    tree_merge_memstore(tree, place, family->active, scan->merged, err) < 0 ||
	    tree_merge_memstore(tree, place, family->frozen, scan->merged, err) < 0)
		return -1;
	for (size_t i = 0; i < table_count; i++)
		if (table_may_hold_prefix(family->tables[i], scan->range.prefix) &&
		    tree_merge_table(tree, place, i, reading, scan->merged, err) < 0)
			return -1;
	return 0;
}

static void copy_range(struct scan *scan, const struct scan_range *range)
{
	struct slice *bounds[] = { &scan->range.start, &scan->range.end, &scan->range.prefix };
	char *scratch = scan->bounds;

	scan->range = *range;
	for (size_t i = 0; i < COUNT_OF(bounds); i++) {
		if (bounds[i]->len)
			memcpy(scratch, bounds[i]->data, bounds[i]->len);
		bounds[i]->data = scratch;
		scratch += bounds[i]->len;
	}
	if (slice_compare(scan->range.start, scan->range.prefix) < 0)
		scan->range.start = scan->range.prefix;
}

int scan_open(struct snapshot *snapshot, unsigned family, const struct scan_range *range, struct scan **scan_r,
	      struct error *err)
{
	int place = lsm_place_of(snapshot->store, family, err);

	if (place < 0)
		return -1;

	struct scan *scan = calloc(1, sizeof(*scan) + range->start.len + range->end.len + range->prefix.len);

	if (!scan)
		return error_no_memory(err);
	copy_range(scan, range);
	scan->sequence = snapshot->sequence;
	scan->retention.versions = snapshot->store->families[place].versions;
	scan->retention.cutoff = lsm_cutoff(snapshot->store, (size_t)place, snapshot->now);
	if (merge_sources(scan, snapshot->tree, (size_t)place, err) < 0) {
		scan_close(&scan);
		return -1;
	}
	*scan_r = scan;
	return 0;
}

/* To the next cell within the range, whether or not it counts. */
static int step(struct scan *scan, struct error *err)
{
	struct cell_cursor *merged = scan->merged;
	const struct scan_range *range = &scan->range;
	int found = scan->state == SCAN_NEW ? merged->seek(merged, range->start, err) : merged->next(merged, err);

	scan->state = SCAN_OPEN;
	if (found <= 0)
		return found;
	return slice_starts_with(merged->cell.key, range->prefix) &&
	       (!range->end.len || slice_compare(merged->cell.key, range->end) < 0);
}

static int is_wanted(struct scan *scan, const struct stored_cell *cell, struct error *err)
{
	if (cell->sequence > scan->sequence)
		return 0;

	int fate = retention_judge(&scan->retention, cell, err);

	if (fate < 0)
		return -1;
	if (scan->retention.seen == 1)
		scan->key_given = false;
	if (fate != FATE_KEPT || (scan->range.as_of && cell->timestamp > scan->range.as_of) ||
	    (scan->key_given && !scan->range.all_versions))
		return 0;
	scan->key_given = true;
	return 1;
}

int scan_next(struct scan *scan, struct cell *cell_r, struct error *err)
{
	const struct stored_cell *cell = &scan->merged->cell;

	while (scan->state == SCAN_NEW || scan->state == SCAN_OPEN) {
		int found = step(scan, &scan->failure);
		int wanted = found > 0 ? is_wanted(scan, cell, &scan->failure) : found;

		if (wanted > 0) {
			*cell_r = (struct cell){ cell->key, cell->value, cell->timestamp };
			return 1;
		}
		if (wanted < 0)
			scan->state = SCAN_FAILED;
		else if (!found)
			scan->state = SCAN_ENDED;
	}
	if (scan->state == SCAN_ENDED)
		return 0;
	*err = scan->failure;
	return -1;
}

void scan_close(struct scan **scan)
{
	if (!*scan)
		return;
	cell_cursor_close(&(*scan)->merged);
	retention_free(&(*scan)->retention);
	free(*scan);
	*scan = NULL;
}
