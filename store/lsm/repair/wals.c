#include "store/lsm/repair/wals.h"

#include "store/common/mend.h"
#include "store/lsm/cells/batch.h"
#include "store/lsm/cells/memstore.h"
#include "store/lsm/files/wal_salvage.h"

struct wal_finding {
	uint64_t number;
	struct error cause; /* with the code 0 if it is sound */
	uint64_t lost;
	bool lacks_end;
};

struct rescue {
	struct repair_job *job;
	struct memstore *memstores[FAMILIES_MAX];
	uint64_t sequence;
	struct wal_finding wals[2]; /* the frozen one and the active one */
	struct wal_finding *reading;
	struct wal_finding *blamed; /* for a gap ahead of the next record */
};

static void rescue_free(struct rescue *rescue)
{
	for (size_t i = 0; i < FAMILIES_MAX; i++)
		memstore_release(&rescue->memstores[i]);
}

static bool can_apply(const struct rescue *rescue, const struct wal_record *record)
{
	struct decoder in = { record->changes };
	struct stored_cell cell;
	unsigned family;

	while (batch_next_change(&in, &family, &cell))
		in.failed |= family >= rescue->job->manifest.family_count;
	return !in.failed && record->sequence > rescue->sequence;
}

static int apply_record(void *context, const struct wal_record *record, struct error *err)
{
	struct rescue *rescue = context;
	struct stored_cell cell = { .sequence = record->sequence, .timestamp = record->timestamp };
	unsigned family;

	if (!can_apply(rescue, record)) {
		rescue->reading->lacks_end = true;
		return 0;
	}
	/* The gap gives the exact count of what was lost. */
	rescue->blamed->lost += record->sequence - rescue->sequence - 1;
	rescue->blamed->lacks_end &= record->sequence == rescue->sequence + 1;
	rescue->blamed = rescue->reading;
	for (struct decoder in = { record->changes }; batch_next_change(&in, &family, &cell); cell.sequence++) {
		struct memstore **memstore = &rescue->memstores[family];

		if ((!*memstore && memstore_create(0, memstore, err) < 0) ||
		    memstore_reserve(*memstore, memstore_space_for(&cell), err) < 0)
			return -1;
		memstore_add(*memstore, &cell);
	}
	rescue->sequence = cell.sequence - 1;
	return 0;
}

static int ignore_record(void *context, const struct wal_record *record, struct error *err)
{
	return 0;
}

static int read_wal(struct rescue *rescue, struct wal_finding *wal, struct error *err)
{
	const struct repair_job *job = rescue->job;
	AUTO(buf_free) struct buf content = { 0 };
	char path[PATH_MAX];

	if (layout_path(job->dir, NUMBERED_WAL, wal->number, path, err) < 0)
		return -1;
	if (wal_replay(job->env, path, wal->number, ignore_record, NULL, NULL, err) < 0) {
		if (!error_blames_file(err) && err->code != ENOENT)
			return -1;
		wal->cause = *err;
	}
	rescue->reading = wal;
	if (!rescue->blamed || wal->cause.code)
		rescue->blamed = wal;
	if (mend_read_file(job->env, path, &content, err) < 0)
		return -1;

	int lacks_end = wal_salvage(buf_slice(&content), wal->number, rescue->sequence, apply_record, rescue, err);

	wal->lacks_end |= lacks_end > 0;
	return lacks_end < 0 ? -1 : 0;
}

/* Whether it is damaged. */
static bool note_wal(struct repair_job *job, struct wal_finding *wal)
{
	struct formatted name = layout_name(NUMBERED_WAL, wal->number);
	uint64_t lost = wal->lost + wal->lacks_end;

	if (lost && !wal->cause.code)
		error_fill(&wal->cause, EBADMSG, "%s/%s is damaged: some of its records are missing", job->dir,
			   name.text);
	if (wal->cause.code)
		repair_note(job, name.text, &(struct store_loss){ name.text, NULL, &wal->cause, lost, wal->lacks_end });
	job->needs_new_id |= lost > 0;
	return wal->cause.code;
}

static int write_table(struct repair_job *job, size_t family, struct memstore *memstore, struct error *err)
{
	AUTO(repair_table_free) struct repair_table table = { job, family, memstore_get_stats(memstore).cells };
	AUTO(cell_cursor_close) struct cell_cursor *cursor = NULL;
	int found = memstore_open_cursor(memstore, &cursor, err) < 0 ? -1 : cursor->seek(cursor, slice_of(""), err);

	while (found > 0)
		found = repair_table_add(&table, &cursor->cell, err) < 0 ? -1 : cursor->next(cursor, err);
	return found < 0 ? -1 : repair_table_finish(&table, job->manifest.families[family].table_count, 0, err);
}

int repair_wals(struct repair_job *job, struct error *err)
{
	struct manifest *manifest = &job->manifest;
	AUTO(rescue_free)
	struct rescue rescue = { job, .sequence = manifest->flushed_sequence,
				 .wals = { { manifest->frozen_wal }, { manifest->active_wal } } };
	bool damaged = false;

	for (size_t i = 0; i < COUNT_OF(rescue.wals); i++)
		if (rescue.wals[i].number && read_wal(&rescue, &rescue.wals[i], err) < 0)
			return -1;
	for (size_t i = 0; i < COUNT_OF(rescue.wals); i++)
		damaged |= note_wal(job, &rescue.wals[i]);
	if (!damaged)
		return 0;
	for (size_t i = 0; i < manifest->family_count; i++)
		if (rescue.memstores[i] && write_table(job, i, rescue.memstores[i], err) < 0)
			return -1;
	manifest->flushed_sequence = rescue.sequence;
	manifest->frozen_wal = manifest->active_wal = 0;
	return 0;
}
