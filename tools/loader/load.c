#include "tools/loader/load.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "blocklist/state/lists/feed_patterns.h"
#include "tools/loader/job.h"

/* A dry run writes nothing in the state directory. Its folder has a fixed name, so that the next can clear it. */
static int make_dry_run_dir(char path_r[PATH_MAX], struct error *err)
{
	struct stat status;

	if (path_format(path_r, err, "%s/bloomgate-dry-run-%u", io_scratch_folder(), geteuid()) < 0)
		return -1;
	if ((mkdir(path_r, 0700) < 0 && errno != EEXIST) || lstat(path_r, &status) < 0)
		error_fill_sys(err, errno, "cannot create %s", path_r);
	else if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077))
		error_fill(err, EPERM, "%s is not a private folder of this user's", path_r);
	else
		return 0;
	return error_hint(err, "set TMPDIR to a folder for the dry run's scratch files");
}

static int stage(struct job *job, struct error *err)
{
	char scratch[PATH_MAX];

	if (job->options->dry_run && make_dry_run_dir(scratch, err) < 0)
		return -1;
	if (staging_create(env_system(), job->options->dry_run ? scratch : job->admin->dir, &job->staging, err) < 0)
		return error_hint(err, "run as the state directory's owner, or name another with --dir");
	if (env_free_space(env_system(), staging_path(job->staging), &job->space.free, err) < 0)
		return -1;
	if (job->options->step == LOAD_REPLACE)
		return path_format(job->input_path, err, "%s", staging_run_path(job->staging));
	return path_format(job->input_path, err, "%s/input", staging_path(job->staging));
}

static int compare_whole(struct job *job, struct error *err)
{
	AUTO(buf_free) struct buf patterns = { 0 };
	struct bulk *feed = NULL;
	int result = 0;
	struct difference difference;

	if (job_look(job, &feed, err) < 0)
		return -1;
	if (job->base.entries && job->base.digest != job->version.digest)
		result = error_set(err, "the feed's digest is %s, and the input's %s", digest_name(job->base.digest),
				   digest_name(job->version.digest));
	if (result == 0)
		result = runs_compare_whole(feed, &job->run, &difference, err);
	if (result == 0)
		result = feed_patterns_read(&job->base, feed, &patterns, err);
	if (result == 0)
		result = patterns_compare(buf_slice(&patterns), buf_slice(&job->patterns.table), &difference, err);
	if (result == 0) {
		job->result->compared = true;
		job->result->added = difference.added;
		job->result->dropped = difference.dropped;
		job->result->changed = difference.changed;
	}
	bulk_release(&feed);
	admin_drop_view(job->admin);
	return result;
}

static int rehearse(struct job *job, struct error *err)
{
	if (job->options->step != LOAD_REPLACE) {
		if (job_change(job, err) < 0)
			return -1;
	} else if (compare_whole(job, err) < 0) {
		/* The load itself would not read the old feed, so it would not fail. */
		job->observer->say(job->observer, "warning: cannot tell what would be added and dropped: %s",
				   err->text);
	}
	job->result->outcome = LOAD_DRY_RUN;
	return job_guard_input(job, err) < 0 ? -1 : job_guard_size(job, err);
}

/* It looks with a copy of the job, since the load must still follow the version that it began from. */
static bool is_in_force(const struct job *job)
{
	struct job now = { job->admin, .options = job->options, .version = job->version };
	struct bulk *feed = NULL;
	struct error ignored;

	if (job_look(&now, &feed, &ignored) < 0)
		return false;
	bool same = job_has_same_settings(&now) && now.base.has_text == job->version.has_text &&
		    now.base.kinds == job->version.kinds && now.base.entries == job->result->entries &&
		    runs_are_same(feed, &job->run);

	bulk_release(&feed);
	admin_drop_view(job->admin);
	return same;
}

static enum load_outcome foresee_outcome(const struct job *job)
{
	const char *content = job->version.content;

	if (job->options->step != LOAD_REPLACE || job->base_damaged)
		return LOAD_PUBLISHED;
	if (!job->options->only_if_changed)
		return !job->options->dry_run && is_in_force(job) ? LOAD_UNCHANGED : LOAD_PUBLISHED;
	if (strcmp(content, job->base.content) == 0 && job_has_same_settings(job))
		return LOAD_UNCHANGED;
	if (strcmp(content, job->rolled_back) == 0)
		return LOAD_WAS_ROLLED_BACK;
	return is_in_force(job) ? LOAD_UNCHANGED : LOAD_PUBLISHED;
}

static int conclude(struct job *job, struct error *err)
{
	const struct load_options *options = job->options;

	/* For `update`, a source that is as it was is no failure, whatever was forced before. */
	if (!options->only_if_changed && !options->dry_run && job_guard_input(job, err) < 0)
		return -1;
	job->result->outcome = foresee_outcome(job);
	if (job->result->outcome != LOAD_PUBLISHED) {
		job->result->total = options->only_if_changed ? job->base.entries : job->result->entries;
		if (options->dry_run || !options->update)
			return 0;
		return load_note_update(job->admin, options->list, options->update, err);
	}
	job->result->total = job->result->entries;
	if (options->dry_run)
		return rehearse(job, err);
	if (options->only_if_changed && job_guard_input(job, err) < 0)
		return -1;
	if (options->step != LOAD_REPLACE)
		return job_change(job, err);
	return job_guard_size(job, err) < 0 ? -1 : job_publish(job, 0, err);
}

void load_options_from_section(struct load_options *options, const struct list_config *section)
{
	options->list = section->name;
	options->format = section->format;
	options->column = section->column;
	options->encoding = section->encoding;
	options->sheet = section->sheet;
	options->where = section->where.items;
	options->where_count = section->where.count;
	options->force |= section->force;
	options->all_rows = section->all_rows;
	options->allow_wide = section->allow_wide;
	options->shrink_limit = section->shrink_limit;
	options->growth_limit = section->growth_limit;
}

int load_run(struct admin *admin, const struct load_input *inputs, size_t count, const struct load_options *options,
	     struct load_result *result_r, struct error *err)
{
	struct job job = {
		admin, options->observer, .options = options, .inputs = inputs, .input_count = count, .result = result_r
	};
	int result = -1;

	*result_r = (struct load_result){ 0 };
	if (list_name_check(slice_of(options->list), err) == 0 && job_plan(&job, err) == 0 && stage(&job, err) == 0 &&
	    job_build(&job, err) == 0)
		result = conclude(&job, err);
	pattern_pile_free(&job.patterns);
	pending_run_free(&job.run);
	staging_destroy(&job.staging);
	if (result < 0 && (err->code == ENOSPC || err->code == EDQUOT))
		error_suffix(err, options->dry_run ? "set TMPDIR to a folder with more room"
						   : "make room on that disk and load again");
	return result;
}
