/* The write path. Writers queue up, and the first of them commits all that wait with one write and one sync. */
#include "base/thread.h"
#include "base/units.h"
#include "store/lsm/cells/batch.h"
#include "store/lsm/maintenance/background.h"
#include "store/lsm/maintenance/flush.h"
#include "store/lsm/maintenance/reserve.h"

/* The pace of writes to a family that is behind in merging: 8 MB a second, and no pause of more than a moment. */
#define SLOWED_BYTES_PER_MICROSECOND 8
#define PAUSE_MAX (100 * MILLISECOND)

struct queued_write {
	struct group_member member;
	struct store *store;
	struct slice changes; /* with families named by their places; empty for a bare sync */
	struct buf renamed; /* holds them, where places differ from the caller's indexes */
	uint64_t count, bytes;
	size_t space[FAMILIES_MAX]; /* that it needs in each MemStore */
	bool sync, slowed;

	int result; /* as commit_group() gives it, but 1 for only one write of the group */
	struct error *err;
};

static struct queued_write *next_of(const struct queued_write *write)
{
	return (struct queued_write *)write->member.next;
}

static int rename_family(struct queued_write *write, size_t at, int place, struct error *err)
{
	if (!write->renamed.len)
		buf_append_slice(&write->renamed, write->changes);
	if (buf_check(&write->renamed, err) < 0)
		return -1;
	write->renamed.data[at] = (char)place;
	write->changes = buf_slice(&write->renamed);
	return 0;
}

static int prepare_write(struct store *store, const struct batch *batch, struct queued_write *write, struct error *err)
{
	struct decoder in = { buf_slice(&batch->encoded) };
	struct stored_cell cell;
	unsigned family;

	if (buf_check(&batch->encoded, err) < 0)
		return -1;
	if (in.rest.len > WAL_CHANGES_MAX)
		return error_code(err, EFBIG, "a batch holds at most %s", format_size(WAL_CHANGES_MAX).text);
	write->changes = in.rest;
	for (size_t at = 0; batch_next_change(&in, &family, &cell); at = write->changes.len - in.rest.len) {
		int place = lsm_place_of(store, family, err);

		if (place < 0 || (place != (int)family && rename_family(write, at, place, err) < 0))
			return -1;
		write->count++;
		write->bytes += memstore_space_for(&cell);
		write->space[place] += memstore_space_for(&cell);
		write->slowed |= store->families[place].behind;
	}
	return in.failed ? error_code(err, EINVAL, "a batch cannot be parsed") : 0;
}

static int reserve_space(const struct tree *tree, const struct queued_write *group, struct error *err)
{
	for (size_t i = 0; i < tree->manifest.family_count; i++) {
		size_t space = 0;

		for (const struct queued_write *write = group; write; write = next_of(write))
			space += write->space[i];
		if (space && memstore_reserve(tree->families[i].active, space, err) < 0)
			return -1;
	}
	return 0;
}

static int log_group(struct store *store, const struct queued_write *group, uint64_t now, struct error *err)
{
	uint64_t sequence = store->sequence + 1;
	bool sync = false;

	for (const struct queued_write *write = group; write; write = next_of(write)) {
		if (write->count)
			wal_add(store->wal, &(struct wal_record){ sequence, now, write->changes });
		sequence += write->count;
		sync |= write->sync;
	}
	return lsm_commit_wal(store, sync, err);
}

/* Readers see none of the cells until the sequence moves, and then all. */
static void apply_group(struct store *store, const struct tree *tree, const struct queued_write *group, uint64_t now)
{
	struct stored_cell cell = { .sequence = store->sequence, .timestamp = now };
	unsigned place;

	for (const struct queued_write *write = group; write; write = next_of(write)) {
		for (struct decoder in = { write->changes }; batch_next_change(&in, &place, &cell);) {
			cell.sequence++;
			memstore_add(tree->families[place].active, &cell);
		}
	}
	store->sequence = cell.sequence;
}

static bool has_changes(const struct queued_write *group)
{
	while (group && !group->count)
		group = next_of(group);
	return group != NULL;
}

/* Returns 1 if it froze the MemStores first. */
static int commit_group(struct store *store, const struct queued_write *group, struct error *err)
{
	if (lsm_settle(store, err) < 0)
		return -1;
	if (!has_changes(group))
		return store->wal ? lsm_commit_wal(store, true, err) : 0;

	struct tree *tree = lsm_hold_tree(store);
	bool freeze = !store->wal || lsm_is_full(store, tree);
	int result = -1;

	if (freeze) {
		tree_release(&tree);
		if (lsm_freeze(store, err) < 0)
			return -1;
		tree = lsm_hold_tree(store);
	}

	uint64_t now = env_now(store->env);

	if (reserve_space(tree, group, err) == 0 && log_group(store, group, now, err) == 0) {
		apply_group(store, tree, group, now);
		result = freeze;
	}
	tree_release(&tree);
	return result;
}

static void serve(struct group_member *members)
{
	struct queued_write *first = (struct queued_write *)members;
	struct store *store = first->store;

	pthread_mutex_lock(&store->writing);
	int result = commit_group(store, first, first->err);
	pthread_mutex_unlock(&store->writing);

	for (struct queued_write *write = first; write; write = next_of(write)) {
		write->result = write == first || result < 0 ? result : 0;
		if (result < 0 && write != first)
			*write->err = *first->err;
	}
}

static int submit(struct store *store, struct queued_write *write)
{
	group_commit_join(&store->writers, &write->member, serve);
	if (write->result > 0)
		lsm_request_maintenance(store);
	return write->result < 0 ? -1 : 0;
}

int store_write(struct store *store, const struct batch *batch, bool sync, struct error *err)
{
	struct queued_write write = { .store = store, .sync = sync, .err = err };
	int result = lsm_need_writer(store, err) < 0 ? -1 : prepare_write(store, batch, &write, err);

	if (result == 0 && write.slowed) {
		uint64_t pause = write.changes.len / SLOWED_BYTES_PER_MICROSECOND;

		thread_sleep(pause < PAUSE_MAX ? pause : PAUSE_MAX);
	}
	if (result == 0 && write.count)
		result = lsm_require_reserve(store, write.bytes, err);
	if (result == 0 && (write.count || sync))
		result = submit(store, &write);
	/* Even if the reserve is gone, since another may have taken it just now. */
	if (result < 0 && batch->use_reserve && error_is_full_disk(err)) {
		lsm_borrow_reserve(store, err);
		result = submit(store, &write);
		lsm_return_reserve(store);
	}
	buf_free(&write.renamed);
	return result;
}

int store_sync(struct store *store, struct error *err)
{
	return store_write(store, &(struct batch){ 0 }, true, err);
}
