#include "store/lsm/repair/runs.h"

#include <stdlib.h>

#include "store/bulk/build/run_salvage.h"
#include "store/bulk/contents.h"
#include "store/lsm/files/layout.h"

#define DEFAULT_RATE 0.01

static int verify(struct env *env, const char *path, struct error *err)
{
	AUTO(run_release) struct run *run = NULL;

	return run_open(env, path, NULL, NULL, &run, err) < 0 ? -1 : run_verify(run, err);
}

static int note_run(struct repair_job *job, uint64_t number, struct store_loss loss, struct error *err)
{
	struct formatted name = layout_name(NUMBERED_RUN, number);
	char file[PATH_MAX];

	/* The cause names one of the folder's files. */
	if (path_format(file, err, "%s/" RUN_TABLES_FILE, name.text) < 0 ||
	    (!strstr(loss.cause->text, file) && path_format(file, err, "%s/" RUN_CONTENTS_FILE, name.text) < 0))
		return -1;
	loss.file = file;
	repair_note(job, name.text, &loss);
	return 0;
}

/* One bulk family under repair. */
struct family_repair {
	struct repair_job *job;
	struct manifest_bulk *bulk;
	double rate;
	bool vital;
	struct run_list found; /* the current version, before any of its runs was replaced */
};

static int open_damaged(const struct family_repair *repair, uint64_t number, struct run **run_r, struct error *err)
{
	char path[PATH_MAX];

	return layout_path(repair->job->dir, NUMBERED_RUN, number, path, err) < 0
		       ? -1
		       : run_open_damaged(repair->job->env, path, repair->vital, run_r, err);
}

/* It reads the old runs, which a dry run has too. */
static int amend_note(const struct family_repair *repair, uint64_t *lost, struct error *err)
{
	AUTO(bulk_release) struct bulk *left = NULL;
	struct run **runs = calloc(repair->found.count, sizeof(*runs));
	int result = runs ? 0 : error_no_memory(err);

	for (size_t i = 0; result == 0 && i < repair->found.count; i++)
		result = open_damaged(repair, repair->found.runs[i].number, &runs[i], err);
	if (result == 0)
		result = bulk_create(runs, repair->found.count, &left, err);
	for (size_t i = 0; runs && i < repair->found.count; i++)
		run_release(&runs[i]);
	free(runs);
	return result < 0 ? -1 : repair->job->options->amend_note(&repair->bulk->note, left, lost, err);
}

static int repair_one(const struct family_repair *repair, size_t version, struct run_info run, struct error *err)
{
	struct repair_job *job = repair->job;
	struct manifest_bulk *bulk = repair->bulk;
	AUTO(run_release) struct run *damaged = NULL;
	char path[PATH_MAX];
	struct run_salvage salvage;

	if (layout_path(job->dir, NUMBERED_RUN, run.number, path, err) < 0)
		return -1;
	if (verify(job->env, path, err) == 0)
		return 0;
	if (!error_blames_file(err) && err->code != ENOENT)
		return -1;

	const struct error cause = *err;

	bulk->generation = job->manifest.next_number++;
	if (layout_path(job->dir, NUMBERED_RUN, bulk->generation, path, err) < 0 ||
	    open_damaged(repair, run.number, &damaged, err) < 0 ||
	    run_salvage(job->env, damaged, job->options->dry_run ? NULL : path, repair->rate, &salvage, err) < 0)
		return -1;

	struct store_loss loss = { NULL, bulk->name, &cause, salvage.lost_keys, salvage.unknown, true, version > 0 };

	if (!version && loss.lost && job->options->amend_note && amend_note(repair, &loss.lost, err) < 0)
		return -1;
	/* A key that hid an older run's may change a verdict and no count, as when an older rule comes back. */
	if (salvage.lost_keys && !loss.lost && run.number != repair->found.runs[0].number)
		loss.lost = loss.lost_more = true;
	/* A rollback must bring back just what was there. */
	for (size_t i = 1; salvage.lost_keys && i < bulk->version_count; i++)
		if (run_list_find(&bulk->versions[i], run.number) < bulk->versions[i].count)
			manifest_bulk_keep(bulk, i);
	manifest_bulk_replace_run(bulk, run.number,
				  (struct run_info){ bulk->generation, salvage.disk_bytes, run.lost_keys + loss.lost });
	return note_run(job, run.number, loss, err);
}

static int repair_family(struct repair_job *job, struct manifest_bulk *bulk, struct error *err)
{
	AUTO(buf_free) struct buf found = { 0 };

	buf_append(&found, bulk->versions[0].runs, bulk->versions[0].count * sizeof(struct run_info));

	struct family_repair repair = { job, bulk, DEFAULT_RATE,
					.found = { (struct run_info *)found.data, bulk->versions[0].count } };

	if (buf_check(&found, err) < 0)
		return -1;
	if (job->options->describe)
		job->options->describe(buf_slice(&bulk->note), &repair.rate, &repair.vital);
	for (size_t version = 0; version < bulk->version_count; version++) {
		for (size_t i = 0; i < bulk->versions[version].count; i++) {
			struct run_info run = bulk->versions[version].runs[i];

			if (manifest_bulk_find(bulk, run.number) == version &&
			    repair_one(&repair, version, run, err) < 0)
				return -1;
		}
	}
	return 0;
}

int repair_runs(struct repair_job *job, struct error *err)
{
	for (size_t i = 0; i < job->manifest.bulk_count; i++)
		if (repair_family(job, &job->manifest.bulks[i], err) < 0)
			return -1;
	return 0;
}
