#include "tools/loader/compare/compare.h"

#include <unistd.h>

#include "blocklist/state/lists/feed.h"
#include "tools/loader/compare/dataset.h"
#include "tools/loader/compare/questions.h"
#include "tools/loader/compare/scratch.h"

#define ABSENT_QUESTIONS 1000000
#define PRESENT_QUESTIONS 200000
/* A scan is asked as often as lets it pass this many keys, within limits. */
#define SCANNED_KEYS 10000000
#define FEWEST_SCANS 4
#define BATCH 256
/* The store's own default. */
#define CACHE_BYTES (8 * MIB)

static const struct method_row {
	const char *name;
	enum backend_kind backend;
	enum storage storage;
	bool warmed; /* if not, it has only the tables */
} methods[METHODS] = {
	[METHOD_SCAN] = { "scan", BACKEND_BLOOM, STORED_KEYS, false },
	[METHOD_STORE] = { "store", BACKEND_BLOOM, STORED_KEYS, false },
	[METHOD_EXACT] = { "exact", BACKEND_EXACT, STORED_TEXTS, true },
	[METHOD_MD5] = { "md5", BACKEND_MD5, STORED_KEYS, true },
	[METHOD_BLOOM] = { "bloom", BACKEND_BLOOM, STORED_KEYS, true },
	[METHOD_RIBBON] = { "ribbon", BACKEND_RIBBON, STORED_RIBBON, true },
};

/* One method's own opening of a run, so that it inherits nothing from the one before. */
struct subject {
	enum method method;
	struct cache *cache;
	struct read_counters counters;
	struct bulk *bulk;
	struct backend *backend;
};

struct exam {
	struct dataset dataset;
	struct questions absent, present;
};

static int subject_open(struct subject *subject, const char *path, struct error *err)
{
	const struct feed_version version = { .backend = methods[subject->method].backend, .digest = DIGEST_MD5 };
	AUTO(run_release) struct run *run = NULL;

	if (cache_create(CACHE_BYTES, &subject->cache, err) < 0 ||
	    run_open(env_system(), path, subject->cache, &subject->counters, &run, err) < 0 ||
	    bulk_create(&run, 1, &subject->bulk, err) < 0 ||
	    backend_create(&version, subject->bulk, &subject->backend, err) < 0)
		return -1;
	return 0;
}

static void subject_close(struct subject *subject)
{
	backend_release(&subject->backend);
	bulk_release(&subject->bulk);
	cache_destroy(&subject->cache);
}

/* As a list with no order would be searched: from the start, until the entry is found or the list ends. */
static int scan_for(struct bulk *bulk, struct slice text, enum key_state *state_r, struct error *err)
{
	AUTO(bulk_cursor_close) struct bulk_cursor *cursor = NULL;
	struct bulk_item item;
	struct key128 key;
	int found;

	if (digest_many(DIGEST_MD5, &text, 1, &key, err) < 0 || bulk_cursor_open(bulk, &cursor, err) < 0)
		return -1;
	do
		found = bulk_cursor_next(cursor, &item, err);
	while (found > 0 && !key128_equal(item.key, key));
	*state_r = found > 0 ? item.state : KEY_ABSENT;
	return found < 0 ? -1 : 0;
}

static int ask(struct subject *subject, const struct slice *texts, size_t count, enum key_state *states_r,
	       struct error *err)
{
	if (subject->method != METHOD_SCAN)
		return backend_get(subject->backend, texts, count, states_r, err);
	for (size_t i = 0; i < count; i++)
		if (scan_for(subject->bulk, texts[i], &states_r[i], err) < 0)
			return -1;
	return 0;
}

static double seconds_since(uint64_t start)
{
	return (double)larger(env_monotonic(env_system()) - start, 1) / SECOND;
}

struct answers {
	uint64_t asked, found;
	double per_second;
};

static int ask_all(struct subject *subject, const struct questions *questions, uint64_t most, struct answers *answers_r,
		   struct error *err)
{
	uint64_t start = env_monotonic(env_system());
	enum key_state states[BATCH];

	*answers_r = (struct answers){ .asked = smaller(questions->count, most) };
	for (size_t at = 0; at < answers_r->asked; at += BATCH) {
		size_t count = smaller(answers_r->asked - at, BATCH);

		if (ask(subject, questions->texts + at, count, states, err) < 0)
			return -1;
		for (size_t i = 0; i < count; i++)
			answers_r->found += states[i] != KEY_ABSENT;
	}
	answers_r->per_second = (double)answers_r->asked / seconds_since(start);
	return 0;
}

/* The slow methods get a sample. */
static uint64_t most_questions(enum method method, uint64_t entries)
{
	if (method == METHOD_SCAN)
		return smaller(larger(SCANNED_KEYS / entries, FEWEST_SCANS), BATCH);
	return method == METHOD_STORE ? PRESENT_QUESTIONS : ABSENT_QUESTIONS;
}

static int time_lookups(struct subject *subject, const struct exam *exam, struct measurement *row, struct error *err)
{
	uint64_t most = most_questions(subject->method, exam->dataset.entries);
	struct answers absent, present;

	if (ask_all(subject, &exam->absent, most, &absent, err) < 0 ||
	    ask_all(subject, &exam->present, most, &present, err) < 0)
		return -1;
	if (present.found != present.asked)
		return error_set(err, "%s missed %s listed entries; please report this", row->name,
				 format_count(present.asked - present.found).text);
	row->absent_per_second = absent.per_second;
	row->present_per_second = present.per_second;
	row->probe_error_rate = (double)(subject->counters.false_positives + absent.found) / (double)absent.asked;
	row->answer_error_rate = (double)absent.found / (double)absent.asked;
	return 0;
}

static bool fits_in_memory(uint64_t bytes)
{
	return bytes / (uint64_t)sysconf(_SC_PAGESIZE) < (uint64_t)sysconf(_SC_PHYS_PAGES) / 4 * 3;
}

static int measure(struct subject *subject, const struct stored *stored, const struct exam *exam,
		   struct measurement *row_r, struct error *err)
{
	const struct method_row *method = &methods[subject->method];
	uint64_t start = env_monotonic(env_system());
	struct run_stats stats;

	bulk_get_stats(subject->bulk, &stats);
	*row_r = (struct measurement){ .name = method->name, .disk_bytes = stats.disk_bytes };
	if (subject->method != METHOD_SCAN)
		row_r->memory_bytes = method->warmed ? backend_memory(subject->backend) : stats.index_bytes;
	row_r->timed = fits_in_memory(row_r->memory_bytes);
	if (!row_r->timed)
		return 0;
	if (method->warmed && backend_warm(subject->backend, NULL, err) < 0)
		return -1;
	row_r->build_seconds = (double)stored->build_time / SECOND + seconds_since(start);
	return time_lookups(subject, exam, row_r, err);
}

static int set_questions(struct exam *exam, struct error *err)
{
	struct subject subject = { .method = METHOD_EXACT };
	bool failed = subject_open(&subject, exam->dataset.stored[STORED_TEXTS].path, err) < 0 ||
		      questions_present(&exam->present, subject.bulk, PRESENT_QUESTIONS, err) < 0 ||
		      questions_absent(&exam->absent, ABSENT_QUESTIONS, err) < 0;

	subject_close(&subject);
	return failed ? -1 : 0;
}

static int compare_in(const char *folder, const struct compare_options *options, struct comparison *comparison_r,
		      struct error *err)
{
	struct exam exam = { 0 };
	int result = dataset_build(folder, options, &exam.dataset, err) < 0 ? -1 : set_questions(&exam, err);

	comparison_r->entries = exam.dataset.entries;
	comparison_r->count = options->ribbon ? METHODS : METHOD_RIBBON;
	for (enum method method = 0; result == 0 && method < comparison_r->count; method++) {
		const struct stored *stored = &exam.dataset.stored[methods[method].storage];
		struct subject subject = { .method = method };

		result = subject_open(&subject, stored->path, err);
		if (result == 0)
			result = measure(&subject, stored, &exam, &comparison_r->methods[method], err);
		subject_close(&subject);
	}
	questions_free(&exam.absent);
	questions_free(&exam.present);
	return result;
}

int compare_run(const struct compare_options *options, struct comparison *comparison_r, struct error *err)
{
	struct scratch scratch;
	struct error later;

	if (scratch_create(&scratch, err) < 0)
		return -1;

	int result = compare_in(scratch.path, options, comparison_r, err);

	if (result < 0 && err->code == ENOSPC)
		error_suffix(err, "set TMPDIR to a folder with more room");
	return scratch_remove(&scratch, result < 0 ? &later : err) < 0 ? -1 : result;
}
