#include "tools/loader/job.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/coding.h"
#include "base/units.h"
#include "blocklist/state/lists/feed_patterns.h"

/* Duplicates are not known until the end, so the text of more entries than will keep it is carried along. */
#define TEXT_CARRIED_MAX (2 * (uint64_t)TEXT_ENTRIES_MAX)
/* The first few lines say little of how many will follow. */
#define FORECAST_FROM 20000

static int add_keys(void *context, unsigned thread, const struct key128 *keys, const struct slice *texts, size_t count,
		    enum key_state state, struct error *err)
{
	return pending_run_add(&((struct job *)context)->run, thread, keys, texts, count, state, err);
}

static int uncount(void *context, struct key128 key, struct error *err)
{
	return pending_run_uncount(&((struct job *)context)->run, key, err);
}

static int restart(void *context, struct error *err)
{
	struct job *job = context;

	pattern_pile_free(&job->patterns);
	return pending_run_start(&job->run, err);
}

static bool may_drop_text(const struct job *job)
{
	return job->text_is_optional && job->run.keeps_text;
}

static bool text_is_too_much(const struct job *job, const struct gather_progress *progress, double share)
{
	double growth = share > 0 && progress->keys >= FORECAST_FROM ? 1 / share : 1;
	double bytes = (double)space_needed(progress->keys, progress->text_bytes, job->building.rate) * growth;

	/* Dropping it takes room for both runs. */
	return (double)progress->keys * growth > (double)TEXT_CARRIED_MAX || 4 * bytes > (double)job->space.free;
}

static int advance(void *context, const struct gather_progress *progress, struct error *err)
{
	struct job *job = context;
	double share = progress->size ? (double)progress->position / (double)progress->size : -1;

	if (may_drop_text(job) && text_is_too_much(job, progress, share) && pending_run_drop_text(&job->run, err) < 0)
		return -1;
	uint64_t text_bytes = job->run.keeps_text ? progress->text_bytes : 0;
	uint64_t needed = space_needed(progress->keys, text_bytes, job->building.rate);
	uint64_t foreseen = share > 0 && !job->options->force ? (uint64_t)((double)needed / share) : 0;

	return job_require_space(job, needed, foreseen, err);
}

static int read_inputs(struct job *job, struct error *err)
{
	const struct gather_sink sink = { job, add_keys, restart, advance, uncount };
	const struct words *protect = &job->admin->config->protect;
	struct gather_options reading = job->reading;
	struct wide_guard *guard = NULL;

	if (!job->options->allow_wide && !reading.feed.allows && job->options->step != LOAD_DELETE &&
	    wide_guard_create(protect->items, protect->count, &guard, err) < 0)
		return -1;
	reading.guard = guard;
	reading.patterns = &job->patterns;
	reading.feed.phrases = &job->phrases;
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
	if (job->gathered.skipped_pattern)
		job->observer->say(job->observer, "note: patterns, <> and * are loaded only with %s",
				   job->options->only_if_changed ? "`patterns = yes`" : "--patterns");
	if (job->gathered.skipped_network)
		job->observer->say(job->observer,
				   "note: IP addresses and networks belong in a list with --check client");
	if (job->gathered.mended)
		job->observer->say(
			job->observer,
			"warning: the text of %s %s was cut or made printable ASCII, since an MTA would garble it",
			format_count(job->gathered.mended).text, job->gathered.mended == 1 ? "entry" : "entries");
	if (job->gathered.guessed_input)
		job->observer->say(job->observer,
				   "note: %s is not UTF-8, so some entries were read as Latin-1; "
				   "if that is wrong, name its encoding with %s",
				   job->gathered.guessed_input,
				   job->options->only_if_changed ? "the setting `encoding`" : "--encoding");
}

static void describe_version(struct job *job)
{
	const struct gather_result *gathered = &job->gathered;
	struct feed_version *version = &job->version;
	const struct buf *table = &job->patterns.table;
	uint64_t patterns = table->len ? checksum(table->data, table->len, 0) : 0;

	version->digest = gathered->digest;
	version->kinds = gathered->kinds;
	version->suffix_free = !gathered->has_suffix;
	version->prefixes = gathered->traits.prefixes;
	version->is_postfix |= gathered->traits.is_postfix;
	snprintf(version->checksum, sizeof(version->checksum), "%016" PRIx64, gathered->checksum);
	snprintf(version->content, sizeof(version->content), "%016" PRIx64 "%016" PRIx64,
		 gathered->content.high + patterns, gathered->content.low);
}

/* Those of an append or a delete are worked into the feed's own, later. */
static int store_patterns(struct job *job, struct error *err)
{
	struct slice table = buf_slice(&job->patterns.table);

	job->version.pattern_chunks = 0;
	if (!table.len || job->options->step != LOAD_REPLACE)
		return 0;
	if (patterns_check_size(table, err) < 0 || pending_run_take_patterns(&job->run, err) < 0)
		return -1;
	return feed_patterns_add(job->run.builder, table, &job->version, err);
}

static uint64_t count_keys(const struct job *job)
{
	return job->run.built.keys - job->run.uncounted_count - job->version.pattern_chunks;
}

static int finish_run(struct job *job, struct error *err)
{
	struct pending_run *run = &job->run;

	if (store_patterns(job, err) < 0 || pending_run_finish(run, err) < 0)
		return -1;
	if (!may_drop_text(job) || count_keys(job) <= TEXT_ENTRIES_MAX)
		return 0;
	return pending_run_drop_text(run, err) < 0 ? -1 : pending_run_finish(run, err);
}

static int sort_keys(struct job *job, struct error *err)
{
	const struct builder_result *built = &job->run.built;
	struct load_result *result = job->result;

	job->observer->begin(job->observer, "writing");
	job->observer->total = job->gathered.used;
	int status = finish_run(job, err);
	job->observer->begin(job->observer, NULL);
	if (status < 0)
		return -1;
	result->entries = count_keys(job) + job->patterns.entries;
	result->duplicates = job->gathered.used - result->entries;
	result->skipped = job->gathered.skips.total;
	job->version.has_text = job->keeps_text = job->run.keeps_text;
	if (built->conflicts && job->options->step != LOAD_DELETE)
		job->observer->say(job->observer, "warning: %s %s both listed and excepted; the exception stands",
				   format_count(built->conflicts).text,
				   built->conflicts == 1 ? "entry is" : "entries are");
	if (job->text_is_optional && !job->version.has_text && result->entries <= TEXT_ENTRIES_MAX)
		job->observer->say(job->observer, "note: the entries' text was not kept, because the disk is short of "
						  "room or the input has many duplicates; `--text yes` keeps it");
	return 0;
}

int job_build(struct job *job, struct error *err)
{
	job->run = (struct pending_run){ job->input_path, &job->building, job->keeps_text, job->reading.feed.patterns };
	if (pending_run_start(&job->run, err) < 0 || read_inputs(job, err) < 0 ||
	    pattern_pile_finish(&job->patterns, err) < 0)
		return -1;
	report_input(job);
	describe_version(job);
	return sort_keys(job, err);
}
