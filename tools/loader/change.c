#include "tools/loader/job.h"

#include "blocklist/state/lists/feed_patterns.h"

/* Each failed attempt means that another change has landed. */
#define ATTEMPTS 100

/* The runs that an attempt merges: the feed's newest, and then the change's own. */
struct merge {
	struct run *runs[RUNS_MAX + 1];
	size_t keep, count;
	uint64_t keys, bytes;
};

static int plan_merge(struct bulk *feed, uint64_t change_keys, struct merge *merge_r, struct error *err)
{
	size_t count = bulk_run_count(feed);
	uint64_t keys[RUNS_MAX];
	struct run_stats stats;

	if (count > RUNS_MAX)
		return error_set(err, "the feed has more than %d runs; load it in full", RUNS_MAX);
	for (size_t i = 0; i < count; i++) {
		run_get_stats(bulk_run(feed, i), &stats);
		keys[i] = stats.keys;
	}
	*merge_r = (struct merge){ .keep = runs_to_keep(keys, count, change_keys), .keys = change_keys };
	for (size_t i = merge_r->keep; i < count; i++) {
		run_get_stats(bulk_run(feed, i), &stats);
		merge_r->runs[merge_r->count++] = bulk_run(feed, i);
		merge_r->keys += stats.keys;
		merge_r->bytes += stats.disk_bytes;
	}
	return 0;
}

static int claim_space(struct job *job, const struct merge *merge, struct error *err)
{
	AUTO(bulk_release) struct bulk *input = NULL;
	struct run_stats stats;

	if (pending_run_open(&job->run, &input, err) < 0)
		return -1;
	bulk_get_stats(input, &stats);
	uint64_t text_bytes = job->building.keep_text ? stats.disk_bytes : 0;
	uint64_t change_bytes = space_needed(stats.keys, text_bytes, job->building.rate);

	if (env_free_space(env_system(), staging_path(job->staging), &job->space.free, err) < 0)
		return -1;
	return job_require_space(job, merge->count ? 2 * change_bytes + merge->bytes : change_bytes, 0, err);
}

/* The feed's table is stored anew as a whole. */
static int change_patterns(struct job *job, struct bulk *feed, struct builder *effect, struct difference *difference,
			   struct error *err)
{
	AUTO(buf_free) struct buf before = { 0 }, after = { 0 };

	if (!job->patterns.table.len)
		return 0;
	if (feed_patterns_read(&job->base, feed, &before, err) < 0 ||
	    patterns_change(buf_slice(&before), buf_slice(&job->patterns.table), job->options->step == LOAD_DELETE,
			    &after, difference, err) < 0 ||
	    patterns_check_size(buf_slice(&after), err) < 0)
		return -1;
	return effect ? feed_patterns_add(effect, buf_slice(&after), &job->version, err) : 0;
}

static int count_change(struct job *job, struct bulk *feed, struct builder *effect, struct error *err)
{
	struct load_result *result = job->result;
	struct difference difference;

	if (runs_compare_change(feed, &job->run, job->options->step == LOAD_DELETE, effect, &difference, err) < 0 ||
	    change_patterns(job, feed, effect, &difference, err) < 0)
		return -1;
	result->compared = true;
	result->added = difference.added;
	result->dropped = difference.dropped;
	result->changed = difference.changed;
	result->total = larger(job->base.entries + difference.added, difference.dropped) - difference.dropped;
	result->outcome = difference.any || !job_has_same_settings(job) ? LOAD_PUBLISHED : LOAD_UNCHANGED;
	return 0;
}

/* Writes a run of just those keys whose state changes. */
static int build_change(struct job *job, struct bulk *feed, const char *path, struct error *err)
{
	AUTO(builder_destroy) struct builder *builder = NULL;
	struct builder_result built;

	if (env_remove(env_system(), path, err) < 0 ||
	    builder_create(env_system(), path, &job->building, &builder, err) < 0 ||
	    count_change(job, feed, builder, err) < 0 || job_guard_size(job, err) < 0)
		return -1;
	return builder_finish(builder, &built, err);
}

static int merge_change(struct job *job, struct merge *merge, const char *path, struct error *err)
{
	const char *target = staging_run_path(job->staging);

	if (env_remove(env_system(), target, err) < 0 ||
	    run_open(env_system(), path, NULL, NULL, &merge->runs[merge->count], err) < 0)
		return -1;
	job->observer->begin(job->observer, "merging");
	job->observer->total = merge->keys;
	int result =
		builder_merge(env_system(), target, &job->building, merge->runs, merge->count + 1, !merge->keep, err);
	job->observer->begin(job->observer, NULL);
	run_release(&merge->runs[merge->count]);
	return result;
}

static int stage_change(struct job *job, struct bulk *feed, size_t *keep_r, struct error *err)
{
	char path[PATH_MAX];
	struct merge merge;

	if (plan_merge(feed, job->run.built.keys, &merge, err) < 0)
		return -1;
	*keep_r = merge.keep;
	job->building.rate = runs_rate(job->version.rate, merge.keep);
	if (claim_space(job, &merge, err) < 0)
		return -1;
	if (!merge.count)
		return build_change(job, feed, staging_run_path(job->staging), err);
	if (path_format(path, err, "%s/change", staging_path(job->staging)) < 0 ||
	    build_change(job, feed, path, err) < 0)
		return -1;
	return job->result->outcome == LOAD_UNCHANGED ? 0 : merge_change(job, &merge, path, err);
}

/* The version takes after the feed as it is now, which may have changed since the input was read. */
static int follow_base(struct job *job, struct error *err)
{
	const struct feed_version *base = &job->base;
	struct feed_version *version = &job->version;

	version->kinds = base->kinds | (job->options->step == LOAD_APPEND ? job->gathered.kinds : 0);
	memcpy(version->content, base->content, sizeof(version->content));
	version->pattern_chunks = base->pattern_chunks;
	prefixes_merge(&version->prefixes, &base->prefixes);
	version->has_rules |= base->has_rules;
	version->is_postfix |= base->is_postfix;
	/* A full load may have taken the text away meanwhile. */
	version->has_text = job->keeps_text && (base->has_text || !base->id || job->reading.keep_text);
	job->building.keep_text =
		version->has_text || version->has_rules || base->pattern_chunks || job->patterns.table.len;
	if (!base->id)
		return 0;
	if (base->digest != version->digest || backend_keeps_text(base->backend) != job->reading.keep_text)
		return error_set(err, "list %s was loaded with another digest or backend meanwhile; run this again",
				 job->options->list);
	version->backend = base->backend;
	version->rate = base->rate;
	version->text = base->text;
	version->suffix_free = base->suffix_free && (job->options->step == LOAD_DELETE || !job->gathered.has_suffix);
	job->building.filter = backend_filter(version->backend);
	return 0;
}

static int attempt(struct job *job, struct error *err)
{
	struct bulk *feed;
	size_t keep = 0;

	if (job_look(job, &feed, err) < 0)
		return -1;
	int result = follow_base(job, err);
	if (result == 0 && bulk_failure(feed)) {
		*err = *bulk_failure(feed);
		result = -1;
	} else if (result == 0) {
		result = job->options->dry_run ? count_change(job, feed, NULL, err)
					       : stage_change(job, feed, &keep, err);
	}
	if (result < 0 && (bulk_failure(feed) || err->code == EBADMSG))
		error_suffix(err, "list %s needs a full load, or `bloomgate rollback`", job->options->list);
	bulk_release(&feed);
	admin_drop_view(job->admin);
	if (result < 0 || job->options->dry_run || job->result->outcome == LOAD_UNCHANGED)
		return result;
	return job_publish(job, keep, err);
}

int job_change(struct job *job, struct error *err)
{
	int result, attempts = 0;

	do
		result = attempt(job, err);
	while (result < 0 && err->code == ESTALE && ++attempts < ATTEMPTS);
	return result;
}
