#include "tools/loader/job.h"

#include "base/units.h"

#define SIZE_GUARD_FROM 100
#define USUAL_SHRINK_LIMIT 0.5
#define GROWTH_WARNED_OF 10

static int refuse_unless(const struct job *job, const char *setting, struct error *err)
{
	const char *list = job->options->list,
		   *fate = job->options->dry_run ? "would stay as it is" : "stays as it was";

	if (job->options->only_if_changed)
		return error_hint(err, "list %s %s; if this is right, set `%s = yes` in its section", list, fate,
				  setting);
	return error_hint(err, "list %s %s; if this is right, use --%s", list, fate, setting);
}

/* Whether the input would pass if `wide` more of its entries were used. */
static bool is_usable(const struct job *job, uint64_t wide)
{
	const struct gather_result *gathered = &job->gathered;
	uint64_t used = gathered->used + wide;

	return used && gathered->skips.total - gathered->inert - wide <= used &&
	       (gathered->exceptions < used || job->options->step != LOAD_REPLACE);
}

int job_guard_input(const struct job *job, struct error *err)
{
	const struct gather_result *gathered = &job->gathered;
	const char *name = job->input_count == 1 ? job->inputs[0].name : "the input";
	uint64_t wide = gathered->skips.wide;

	if (job->options->force || is_usable(job, 0))
		return 0;
	if (is_usable(job, wide)) {
		error_fill(err, 0, "%s %s, since %s too wide", name,
			   gathered->used > gathered->exceptions ? "has more entries skipped than used"
								 : "lists nothing",
			   wide == 1 ? "an entry is" : "its entries are");
		return refuse_unless(job, "allow-wide", err);
	}
	if (!gathered->used)
		error_fill(err, 0, "%s lists nothing", name);
	else if (gathered->skips.total - gathered->inert > gathered->used)
		error_fill(err, 0, "%s has more entries skipped (%s) than used (%s), so check --format and --column",
			   name, format_count(gathered->skips.total).text, format_count(gathered->used).text);
	else
		error_fill(err, 0, "%s lists nothing: it holds only exceptions", name);
	return refuse_unless(job, "force", err);
}

int job_guard_size(const struct job *job, struct error *err)
{
	const struct load_options *options = job->options;
	double least = options->shrink_limit ? options->shrink_limit : USUAL_SHRINK_LIMIT;
	double most = options->growth_limit ? options->growth_limit : GROWTH_WARNED_OF;
	double before = (double)job->base.entries, after = (double)job->result->total;
	struct formatted from = format_count(job->base.entries), to = format_count(job->result->total);
	bool shrinks = after < least * before, grows = options->only_if_changed && after > most * before;

	if (options->force || before < SIZE_GUARD_FROM || (!shrinks && !grows))
		return 0;
	if (!shrinks && !options->growth_limit) {
		job->observer->say(job->observer,
				   "warning: the feed of list %s grows from %s entries to %s; "
				   "`growth-limit` in its section can refuse that",
				   options->list, from.text, to.text);
		return 0;
	}
	if (!shrinks)
		error_fill(err, 0, "the feed would grow from %s entries to %s, past its growth-limit of %g times",
			   from.text, to.text, most);
	else if (least == USUAL_SHRINK_LIMIT)
		error_fill(err, 0, "the feed would shrink from %s entries to %s, less than half", from.text, to.text);
	else
		error_fill(err, 0, "the feed would shrink from %s entries to %s, below its shrink-limit of %g times",
			   from.text, to.text, least);
	return refuse_unless(job, "force", err);
}
