#include "tools/loader/job.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"

static int add_keys(void *context, unsigned thread, const struct key128 *keys, const struct slice *texts, size_t count,
		    enum mark mark, struct error *err)
{
	struct job *job = context;

	return builder_add(job->builder, thread, keys, texts, count, mark, err);
}

static int start_builder(void *context, struct error *err)
{
	struct job *job = context;

	builder_destroy(&job->builder);
	if (env_remove(env_system(), job->input_path, err) < 0)
		return -1;
	return builder_create(env_system(), job->input_path, &job->building, &job->builder, err);
}

static int advance(void *context, const struct gather_progress *progress, struct error *err)
{
	struct job *job = context;
	uint64_t needed = space_needed(progress->keys, progress->text_bytes, job->building.rate);
	double share = progress->size ? (double)progress->position / (double)progress->size : -1;
	uint64_t foreseen = share > 0 && !job->options->force ? (uint64_t)((double)needed / share) : 0;

	return job_claim_space(job, needed, foreseen, err);
}

static int read_inputs(struct job *job, struct error *err)
{
	const struct gather_sink sink = { job, add_keys, start_builder, advance };
	const struct words *protect = &job->admin->config->protect;
	struct gather_options reading = job->reading;
	struct wide_guard *guard = NULL;

	if (!job->options->allow_wide && !reading.feed.allows && job->options->step != LOAD_DELETE &&
	    wide_guard_create(protect->items, protect->count, &guard, err) < 0)
		return -1;
	reading.guard = guard;
	reading.observer = job->observer;
	job->observer->begin(job->observer, "reading");
	int result = gather(job->inputs, job->input_count, &reading, &sink, &job->gathered, err);
	job->observer->begin(job->observer, NULL);
	wide_guard_destroy(&guard);
	return result;
}

static void report_input(const struct job *job)
{
	job->observer->show_skips(job->observer, &job->gathered.skips);
	if (job->gathered.idle_input && job->gathered.used)
		job->observer->say(job->observer, "warning: %s gave no entries", job->gathered.idle_input);
}

static void describe_version(struct job *job)
{
	const struct gather_result *gathered = &job->gathered;
	struct feed_version *version = &job->version;

	version->digest = gathered->digest;
	version->kinds = gathered->kinds;
	snprintf(version->checksum, sizeof(version->checksum), "%016" PRIx64, gathered->checksum);
	snprintf(version->content, sizeof(version->content), "%016" PRIx64 "%016" PRIx64, gathered->content.high,
		 gathered->content.low);
}

static int sort_keys(struct job *job, struct error *err)
{
	struct builder_result built;

	job->observer->begin(job->observer, "writing");
	job->observer->total = job->gathered.used;
	int result = builder_finish(job->builder, &built, err);
	job->observer->begin(job->observer, NULL);
	if (result < 0)
		return -1;
	job->result->entries = built.keys;
	job->result->duplicates = built.duplicates;
	job->result->skipped = job->gathered.skips.total;
	if (built.conflicts && job->options->step != LOAD_DELETE)
		job->observer->say(job->observer, "warning: %s %s both listed and excepted; the exception stands",
				   format_count(built.conflicts).text,
				   built.conflicts == 1 ? "entry is" : "entries are");
	return 0;
}

int job_build(struct job *job, struct error *err)
{

	int result = -1;

	if (start_builder(job, err) == 0 && read_inputs(job, err) == 0) {
		report_input(job);
		describe_version(job);
		result = sort_keys(job, err);
	}
	builder_destroy(&job->builder);

	return result;
}

int job_open_input(const struct job *job, struct bulk **input_r, struct error *err)
{
	AUTO(run_release) struct run *run = NULL;

	if (run_open(env_system(), job->input_path, NULL, NULL, &run, err) < 0)
		return -1;
	int result = bulk_create(&run, 1, input_r, err);
	return result;
}
