#include "tools/loader/job.h"

#include "base/units.h"

#define SHRINK_GUARD_FROM 100

static int refuse(const struct job *job, struct error *err)
{
	return error_hint(err, "list %s %s; if this is right, %s", job->options->list,
			  job->options->dry_run ? "would stay as it is" : "stays as it was",
			  job->options->only_if_changed ? "set `force = yes` in its section" : "use --force");
}

int job_guard_input(const struct job *job, struct error *err)
{
	const struct gather_result *gathered = &job->gathered;
	const char *name = job->input_count == 1 ? job->inputs[0].name : "the input";

	if (job->options->force)
		return 0;
	if (!gathered->used)
		error_fill(err, 0, "%s lists nothing", name);
	else if (gathered->skips.total > gathered->used)
		error_fill(err, 0, "%s has more entries skipped (%s) than used (%s), so check --format and --column",
			   name, format_count(gathered->skips.total).text, format_count(gathered->used).text);
	else if (gathered->exceptions == gathered->used && job->options->step == LOAD_REPLACE)
		error_fill(err, 0, "%s lists nothing: it holds only exceptions", name);
	else
		return 0;
	return refuse(job, err);
}

int job_guard_size(const struct job *job, struct error *err)
{
	uint64_t before = job->base.entries, after = job->result->total;

	if (job->options->force || before < SHRINK_GUARD_FROM || 2 * after >= before)
		return 0;
	error_fill(err, 0, "the feed would shrink from %s entries to %s, less than half", format_count(before).text,
		   format_count(after).text);
	return refuse(job, err);
}
