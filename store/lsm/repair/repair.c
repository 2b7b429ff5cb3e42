/*
 * A repair from end to end. It holds the writer's lock, and works on a manifest in memory:
 *
 * 1. It reads the manifest, or else its copy, putting one flipped bit right if need be. Without either it gives up,
 *    since nothing else says what the other files hold.
 * 2. It reads every table. A damaged one is written again under a new number, without its damaged blocks. In a vital
 *    family, a block with one flipped bit is mended instead.
 * 3. If either WAL is damaged, it puts the sound records of both in new tables.
 * 4. It reads every run, and writes a damaged one again without its damaged blocks, mending those of a vital family.
 *    The family's owner counts what is left. A previous version that lost keys is given up, with those before it.
 * 5. If anything was lost outside the expendable families, the store gets a new id, as after a restore.
 * 6. It copies the damaged manifests to a new `damaged-` folder, and saves the new one. That is the only step that
 *    changes the store, so a repair that is cut short earlier leaves it as it was. One that fails removes its files.
 * 7. It moves the files that were replaced to that folder.
 *
 * A dry run stops after step 4, and writes nothing.
 */
#include <time.h>

#include "store/common/mend.h"
#include "store/common/unique.h"
#include "store/lsm/repair/runs.h"
#include "store/lsm/repair/tables.h"
#include "store/lsm/repair/wals.h"

static const char *const manifest_names[] = { MANIFEST_NAME, MANIFEST_COPY_NAME };

struct manifest_file {
	struct error cause; /* with the code 0 if it is sound */
	struct buf content; /* as it was found, if it is damaged */
};

struct repair {
	struct repair_job job;
	struct manifest_file manifests[COUNT_OF(manifest_names)];
	uint64_t first_number; /* of the files that it makes */
};

/* Returns 1 if the file gives a manifest, perhaps with one bit put right, and 0 if it does not. */
static int read_manifest(struct repair *repair, size_t which, struct manifest *manifest_r, struct error *err)
{
	const struct repair_job *job = &repair->job;
	struct manifest_file *file = &repair->manifests[which];
	AUTO(buf_free) struct buf mended = { 0 };
	char path[PATH_MAX];

	if (manifest_read(job->env, job->dir, manifest_names[which], manifest_r, err) == 0)
		return 1;
	manifest_free(manifest_r);
	if (!error_blames_file(err) && err->code != ENOENT)
		return -1;
	file->cause = *err;
	if (path_format(path, err, "%s/%s", job->dir, manifest_names[which]) < 0 ||
	    mend_read_file(job->env, path, &file->content, err) < 0)
		return -1;
	buf_append_slice(&mended, buf_slice(&file->content));
	if (buf_check(&mended, err) < 0)
		return -1;
	if (!mend_flipped_bit(mended.data, mended.len, 0))
		return 0;
	/* With a sound checksum, a version from the future is just that. */
	if (manifest_decode(buf_slice(&mended), path, manifest_r, err) == 0)
		return 1;
	manifest_free(manifest_r);
	return err->code == EBADMSG ? 0 : -1;
}

static int find_manifest(struct repair *repair, struct error *err)
{
	struct repair_job *job = &repair->job;
	AUTO(manifest_free) struct manifest copy = { 0 };
	int has_own = read_manifest(repair, 0, &job->manifest, err);
	int has_copy = has_own < 0 ? -1 : read_manifest(repair, 1, &copy, err);

	if (has_copy < 0 || (!has_own && has_copy && manifest_copy(&copy, &job->manifest, err) < 0))
		return -1;
	if (!has_own && !has_copy)
		return error_code(err, EBADMSG,
				  "neither %s/" MANIFEST_NAME
				  " nor its copy can be read, so nothing says what the other files hold; move the "
				  "directory aside and restore a backup",
				  job->dir);
	/* A store of the first format has no copy. */
	if (repair->manifests[1].cause.code == ENOENT)
		repair->manifests[1].cause.code = 0;
	for (size_t i = 0; i < COUNT_OF(manifest_names); i++)
		if (repair->manifests[i].cause.code)
			repair_note(job, NULL,
				    &(struct store_loss){ manifest_names[i], NULL, &repair->manifests[i].cause });
	return 0;
}

static int name_folder(const struct repair_job *job, char folder_r[PATH_MAX], struct error *err)
{
	time_t now = (time_t)(env_now(job->env) / SECOND);
	char moment[32] = "";
	struct tm parts;

	if (gmtime_r(&now, &parts))
		strftime(moment, sizeof(moment), "%Y%m%dT%H%M%SZ", &parts);
	return path_format(folder_r, err, "%s/" DAMAGED_PREFIX "%s", job->dir, moment);
}

/* These are copied, since they are about to be replaced, and a store must not be without one meanwhile. */
static int keep_manifests(const struct repair *repair, const char *folder, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(manifest_names); i++) {
		const struct manifest_file *file = &repair->manifests[i];

		if (file->cause.code && file->cause.code != ENOENT &&
		    layout_write(repair->job.env, folder, manifest_names[i], buf_slice(&file->content), err) < 0)
			return -1;
	}
	return env_sync_dir(repair->job.env, folder, err);
}

static int move_aside(const struct repair_job *job, const char *folder, struct error *err)
{
	char from[PATH_MAX], to[PATH_MAX];

	for (size_t at = 0; at < job->aside.len; at += strlen(job->aside.data + at) + 1) {
		const char *name = job->aside.data + at;

		if (path_format(from, err, "%s/%s", job->dir, name) < 0 ||
		    path_format(to, err, "%s/%s", folder, name) < 0 ||
		    (env_rename(job->env, from, to, err) < 0 && err->code != ENOENT))
			return -1;
	}
	return env_sync_dir(job->env, folder, err) < 0 ? -1 : env_sync_dir(job->env, job->dir, err);
}

/* A repair that fails for lack of room must give back what it took. */
static void remove_new_files(const struct repair *repair)
{
	const struct repair_job *job = &repair->job;
	struct error ignored;

	for (uint64_t number = repair->first_number; number < job->manifest.next_number; number++) {
		layout_remove(job->env, job->dir, layout_name(NUMBERED_TABLE, number).text, &ignored);
		layout_remove(job->env, job->dir, layout_name(NUMBERED_RUN, number).text, &ignored);
	}
}

static int rebuild(struct repair *repair, const char *folder, bool *in_doubt_r, struct error *err)
{
	struct repair_job *job = &repair->job;

	if (repair_tables(job, err) < 0 || repair_wals(job, err) < 0 || repair_runs(job, err) < 0 ||
	    buf_check(&job->aside, err) < 0)
		return -1;
	if (!job->damaged || job->options->dry_run)
		return 0;
	if ((job->needs_new_id && unique_number(&job->manifest.id, err) < 0) ||
	    env_make_dir(job->env, folder, err) < 0 || keep_manifests(repair, folder, err) < 0)
		return -1;
	return manifest_save(job->env, job->dir, &job->manifest, in_doubt_r, err);
}

static int check_store(struct env *env, const char *dir, struct layout_survey *survey_r, struct error *err)
{
	if (layout_survey(env, dir, survey_r, err) < 0)
		return -1;
	if (!survey_r->manifest && (!survey_r->highest_number || survey_r->incomplete))
		return error_code(err, ENOENT, "%s holds no store", dir);
	return 0;
}

static int carry_out(struct repair *repair, char folder_r[PATH_MAX], struct error *err)
{
	struct repair_job *job = &repair->job;
	AUTO(file_close) struct file *lock = NULL;
	struct layout_survey survey;
	bool in_doubt = false;

	/* First so that the lock makes no directory, and again because a writer may have been at work. */
	if (check_store(job->env, job->dir, &survey, err) < 0 || layout_lock(job->env, job->dir, &lock, err) < 0 ||
	    check_store(job->env, job->dir, &survey, err) < 0 || name_folder(job, folder_r, err) < 0 ||
	    find_manifest(repair, err) < 0)
		return -1;
	if (job->manifest.next_number <= survey.highest_number)
		job->manifest.next_number = survey.highest_number + 1;
	repair->first_number = job->manifest.next_number;
	if (rebuild(repair, folder_r, &in_doubt, err) < 0) {
		if (!in_doubt && !job->options->dry_run)
			remove_new_files(repair);
		return -1;
	}
	return job->damaged && !job->options->dry_run ? move_aside(job, folder_r, err) : 0;
}

int store_repair(struct env *env, const char *dir, const struct repair_options *options, char folder_r[PATH_MAX],
		 struct error *err)
{
	struct repair repair = { { env, dir, options } };
	int result = carry_out(&repair, folder_r, err);

	for (size_t i = 0; i < COUNT_OF(repair.manifests); i++)
		buf_free(&repair.manifests[i].content);
	manifest_free(&repair.job.manifest);
	buf_free(&repair.job.aside);
	return result < 0 ? -1 : repair.job.damaged;
}
