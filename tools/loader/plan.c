#include "tools/loader/job.h"

#include <math.h>

#include "base/cpu.h"
#include "base/units.h"
#include "base/words.h"

#define USUAL_RATE 0.01
#define USUAL_MEMORY GIB
#define LEAST_MEMORY (32 * MIB)
/* The program and its libraries, the reader, and a decompressor's usual window. */
#define FIXED_MEMORY (16 * MIB)
/* A thread's chunk and batches, and the least that the builder should have for it. */
#define THREAD_MEMORY MIB
#define THREAD_BUILDER_MEMORY (6 * MIB)
#define THREADS_MAX 64
#define REPLAY_MEMORY_MAX (64 * MIB)
#define CACHE_MEMORY MIB

/* A load looks keys up in order, so the cache that is configured for the daemon would only break --memory. */
static void shrink_cache(struct db *db, const struct config *config)
{
	const struct store_options options = { .mode = STORE_READ,
					       .families = config->families,
					       .family_count = FAMILIES,
					       .bulk_cache_bytes = CACHE_MEMORY };

	store_tune(db_store(db), &options);
}

int job_look(struct job *job, struct bulk **feed_r, struct error *err)
{
	const struct view *view = admin_view(job->admin, err);

	if (!view)
		return -1;
	shrink_cache(job->admin->service.db, job->admin->config);
	const struct load_options *options = job->options;
	const struct list list = view_find_or_default(view, options->list);
	struct list chosen = list;
	int result = list_choose(view, options->list, options->action, options->check, &chosen, err);

	if (options->step == LOAD_DELETE && !view_require(view, options->list, err))
		result = -1;
	job->action = chosen.settings.action;
	job->roles = chosen.settings.roles;
	job->by_name = list.settings.by_name;
	job->changes_nature = job->action != list.settings.action || job->roles != list.settings.roles;
	job->base = list.note.current;
	job->base_damaged = list.bulk && bulk_failure(list.bulk);
	memcpy(job->rolled_back, list.note.rolled_back, sizeof(job->rolled_back));
	job->space.previous = list.has_previous && !job->options->dry_run ? list.previous_bytes : 0;
	if (result == 0 && feed_r && list.bulk)
		*feed_r = bulk_hold(list.bulk);
	else if (result == 0 && feed_r)
		result = bulk_create(NULL, 0, feed_r, err);
	if (result < 0 || !feed_r)
		admin_drop_view(job->admin);
	return result;
}

static int choose_settings(struct job *job, struct error *err)
{
	const struct load_options *options = job->options;
	struct feed_version *version = &job->version;

	*version = job->base.id ? job->base : (struct feed_version){ .rate = USUAL_RATE };
	if (options->rate)
		version->rate = options->rate;
	if (options->backend && backend_from_name(slice_of(options->backend), &version->backend, err) < 0)
		return error_wrap(err, "--backend");
	if (options->digest && digest_from_name(slice_of(options->digest), &version->digest, err) < 0)
		return error_wrap(err, "--digest");
	return 0;
}

/* The note keeps 12 digits. */
static bool is_same_rate(double a, double b)
{
	return fabs(a - b) <= b * 1e-9;
}

bool job_has_same_settings(const struct job *job)
{
	const struct feed_version *base = &job->base, *version = &job->version;

	return base->id && version->backend == base->backend && version->digest == base->digest &&
	       is_same_rate(version->rate, base->rate) && version->text == base->text &&
	       version->has_rules == base->has_rules && version->is_postfix == base->is_postfix && !job->changes_nature;
}

static int check_change(const struct job *job, struct error *err)
{
	const struct feed_version *base = &job->base, *version = &job->version;
	const char *list = job->options->list;
	bool same_rate = is_same_rate(version->rate, base->rate);

	if (!base->id && job->options->step == LOAD_DELETE)
		return error_set(err, "list %s has no feed to delete from; `bloomgate remove` delists by hand", list);
	if (base->id && (version->backend != base->backend || version->digest != base->digest || !same_rate))
		return error_set(err,
				 "list %s has --backend %s --digest %s --fpr %g, which only a full load can change; "
				 "leave those options out",
				 list, backend_name(base->backend), digest_name(base->digest), base->rate);
	if (base->id && job->options->text && job->options->text != base->text)
		return error_set(err, "only a full load can change whether list %s keeps its text; leave --text out",
				 list);
	return 0;
}

static int choose_text(struct job *job, const struct list_config *section, struct error *err)
{
	struct feed_version *version = &job->version;
	bool follows = job->options->step != LOAD_REPLACE && job->base.id;
	enum choice asked = job->options->text ? job->options->text : section->text;
	bool needs_text = job->reading.keep_text || version->has_rules;

	if (needs_text && asked == CHOICE_NO)
		return error_set(err, "%s needs each entry's text, so it cannot go with `text no`",
				 version->has_rules ? "a list whose action is map" : "the exact backend");
	if (asked && !follows)
		version->text = asked;
	job->keeps_text = needs_text;
	if (needs_text || version->text == CHOICE_NO || (follows && !job->base.has_text))
		return 0;
	job->keeps_text = version->text == CHOICE_YES || !follows || job->base.entries <= TEXT_ENTRIES_MAX;
	job->text_is_optional = job->keeps_text && version->text == CHOICE_UNSET;
	return 0;
}

static void choose_kinds(struct job *job, const struct list_config *section)
{
	const struct load_options *options = job->options;
	struct feed_options *feed = &job->reading.feed;

	feed->roles = job->roles;
	feed->is_map = job->version.has_rules = job->action == ACTION_MAP;
	feed->no_subdomains = options->subdomains ? options->subdomains == CHOICE_NO : !section->subdomains;
	job->version.is_postfix = is_one_of(slice_of(options->format), "hash pcre regexp cidr");
	feed->by_name = job->by_name;
	feed->is_table = job->by_name && job->version.is_postfix;
	feed->null_key = section->postfix.null_key;
	feed->patterns = options->patterns || section->patterns || feed->is_map ||
			 is_one_of(slice_of(options->format), "pcre regexp");
}

/* The section wins in silence otherwise, and the user would take the option for done. */
static void warn_of_section(const struct job *job)
{
	const struct load_options *options = job->options;
	struct error ignored;
	unsigned roles;

	if (options->action && !slice_is_word(slice_of(options->action), action_name(job->action)))
		job->observer->say(job->observer,
				   "warning: the section of list %s sets its action, and overrides --action",
				   options->list);
	if (options->check && roles_parse(options->check, &roles, &ignored) == 0 && roles != job->roles)
		job->observer->say(job->observer,
				   "warning: the section of list %s sets what it checks, and overrides --check",
				   options->list);
}

/* An unattended update does not bring a feed its first entries of the widest sorts. */
static void choose_bars(struct job *job)
{
	const struct feed_version *base = &job->base;

	if (!job->options->only_if_changed || !base->id)
		return;
	job->reading.bars_locals = !(base->kinds & ENTRY_LOCAL);
	job->reading.bars_suffixes =
		!(base->kinds & ENTRY_BARE_SUFFIX) && (base->suffix_free || !(base->kinds & ENTRY_SUBDOMAINS));
}

static int share_memory(struct job *job, struct error *err)
{
	uint64_t memory = job->options->memory ? job->options->memory : USUAL_MEMORY;

	if (memory < LEAST_MEMORY) {
		job->observer->say(job->observer, "warning: --memory: a load needs %s, and will use that much",
				   format_size(LEAST_MEMORY).text);
		memory = LEAST_MEMORY;
	}
	memory -= FIXED_MEMORY;
	if (!job->reading.digest_fixed_by && !job->reading.keep_text &&
	    !source_can_seek(job->inputs, job->input_count)) {
		job->reading.replay_memory = memory / 8 < REPLAY_MEMORY_MAX ? memory / 8 : REPLAY_MEMORY_MAX;
		memory -= job->reading.replay_memory;
	}
	uint64_t affordable = memory / (THREAD_MEMORY + THREAD_BUILDER_MEMORY);
	unsigned threads = cpu_count() < THREADS_MAX ? cpu_count() : THREADS_MAX;

	if (threads > affordable)
		threads = affordable;
	job->reading.threads = job->building.threads = threads;
	job->building.memory = memory - threads * THREAD_MEMORY;
	return 0;
}

int job_plan(struct job *job, struct error *err)
{
	const struct load_options *options = job->options;
	bool changes = options->step != LOAD_REPLACE;

	if (job_look(job, NULL, err) < 0 || choose_settings(job, err) < 0 || (changes && check_change(job, err) < 0))
		return -1;
	const struct list_config section = config_list(job->admin->config, options->list);

	job->result->action = job->action;
	warn_of_section(job);
	job->reading = (struct gather_options){
		.feed = { .format = options->format,
			  .column = options->column,
			  .encoding = options->encoding,
			  .sheet = options->sheet,
			  .where = options->where,
			  .where_count = options->where_count,
			  .allows = job->result->action == ACTION_ALLOW,
			  .force = options->force,
			  .all_rows = options->all_rows,
			  .may_be_cut = options->may_be_cut },
		.digest = job->version.digest,
		.keep_text = backend_keeps_text(job->version.backend),
	};
	if (changes && job->base.id)
		job->reading.digest_fixed_by = "the list's feed";
	else if (options->digest)
		job->reading.digest_fixed_by = "--digest";
	job->building = (struct builder_options){
		.rate = runs_rate(job->version.rate, 0),
		.progress = &job->observer->entries,
		.block_size = job->admin->config->feed_block_size,
	};
	backend_choose_build(job->version.backend, &job->building);
	choose_kinds(job, &section);
	choose_bars(job);
	return choose_text(job, &section, err) < 0 ? -1 : share_memory(job, err);
}
