#include "store/lsm/cells/batch.h"
#include "store/lsm/files/layout.h"
#include "store/lsm/open/load.h"

struct replay {
	struct store *store;
	struct memstore *memstores[FAMILIES_MAX];
	char path[PATH_MAX];
};

static int apply_record(void *context, const struct wal_record *record, struct error *err)
{
	struct replay *replay = context;
	struct decoder in = { record->changes };
	struct stored_cell cell = { .sequence = record->sequence, .timestamp = record->timestamp };
	unsigned family;

	if (record->sequence != replay->store->sequence + 1)
		return error_damage(err, replay->path, "its records do not follow on from the writes before them");
	while (batch_next_change(&in, &family, &cell)) {
		if (family >= replay->store->family_count)
			return error_damage(err, replay->path, "a record names a family that the manifest does not");
		if (memstore_reserve(replay->memstores[family], memstore_space_for(&cell), err) < 0)
			return -1;
		memstore_add(replay->memstores[family], &cell);
		cell.sequence++;
	}
	replay->store->sequence = cell.sequence - 1;
	return in.failed ? error_damage(err, replay->path, "a record cannot be parsed") : 0;
}

static int replay_wal(struct store *store, bool frozen, struct error *err)
{
	struct tree *tree = store->tree;
	uint64_t number = frozen ? tree->manifest.frozen_wal : tree->manifest.active_wal;
	struct replay replay = { store };

	for (size_t i = 0; i < store->family_count; i++) {
		struct memstore **memstore = frozen ? &tree->families[i].frozen : &tree->families[i].active;

		if (memstore_create(number ? store->families[i].memstore_bytes : 0, memstore, err) < 0)
			return -1;
		replay.memstores[i] = *memstore;
	}
	if (!number)
		return 0;
	if (layout_path(store->dir, NUMBERED_WAL, number, replay.path, err) < 0)
		return -1;
	if (wal_replay(store->env, replay.path, number, apply_record, &replay,
		       store->lock && !frozen ? &store->wal : NULL, err) == 0)
		return 0;
	return err->code == ENOENT ? error_code(err, EBADMSG, "%s is missing", replay.path) : -1;
}

/* A deletion may outlive unsynced writes before it. It must not hide the new ones that get their sequences. */
static void limit_deletions(struct store *store)
{
	for (size_t i = 0; i < store->family_count; i++) {
		struct deletions *deletions = &store->tree->manifest.families[i].deletions;

		for (size_t j = 0; j < deletions->count; j++) {
			if (deletions->items[j].sequence > store->sequence) {
				deletions->items[j].sequence = store->sequence;
				store->unsettled = true;
			}
		}
	}
}

int lsm_replay(struct store *store, struct error *err)
{
	const struct manifest *manifest = &store->tree->manifest;

	store->sequence = manifest->flushed_sequence;
	if ((manifest->frozen_wal && replay_wal(store, true, err) < 0) || replay_wal(store, false, err) < 0)
		return -1;
	/* Only a synced record in the active WAL proves that the manifest which names it reached the disk. */
	if (manifest->frozen_wal || !store->wal || store->sequence == manifest->flushed_sequence)
		store->unsettled = true;
	limit_deletions(store);
	return 0;
}
