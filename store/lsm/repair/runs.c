#include "store/lsm/repair/runs.h"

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

static int repair_one(struct repair_job *job, struct manifest_bulk *bulk, size_t version, struct run_info run,
		      struct error *err)
{
	const struct repair_options *options = job->options;
	char from[PATH_MAX], to[PATH_MAX];
	struct run_salvage salvage;

	if (layout_path(job->dir, NUMBERED_RUN, run.number, from, err) < 0)
		return -1;
	if (verify(job->env, from, err) == 0)
		return 0;
	if (!error_blames_file(err) && err->code != ENOENT)
		return -1;

	const struct error cause = *err;
	double rate = options->rate_for ? options->rate_for(buf_slice(&bulk->note)) : DEFAULT_RATE;

	bulk->generation = job->manifest.next_number++;
	if (layout_path(job->dir, NUMBERED_RUN, bulk->generation, to, err) < 0 ||
	    run_salvage(job->env, from, options->dry_run ? NULL : to, rate, &salvage, err) < 0)
		return -1;
	if (!version && salvage.lost_keys && options->amend_note &&
	    options->amend_note(&bulk->note, salvage.lost_keys, err) < 0)
		return -1;
	/* A rollback must bring back just what was there. */
	if (version && salvage.lost_keys)
		manifest_bulk_keep(bulk, version);
	else
		manifest_bulk_replace_run(
			bulk, run.number,
			(struct run_info){ bulk->generation, salvage.disk_bytes, run.lost_keys + salvage.lost_keys });
	return note_run(
		job, run.number,
		(struct store_loss){ NULL, bulk->name, &cause, salvage.lost_keys, salvage.unknown, true, version > 0 },
		err);
}

int repair_runs(struct repair_job *job, struct error *err)
{
	for (size_t i = 0; i < job->manifest.bulk_count; i++) {
		struct manifest_bulk *bulk = &job->manifest.bulks[i];

		for (size_t version = 0; version < bulk->version_count; version++) {
			for (size_t j = 0; j < bulk->versions[version].count; j++) {
				struct run_info run = bulk->versions[version].runs[j];

				if (manifest_bulk_find(bulk, run.number) == version &&
				    repair_one(job, bulk, version, run, err) < 0)
					return -1;
			}
		}
	}
	return 0;
}
