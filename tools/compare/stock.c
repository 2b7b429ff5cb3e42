#include "tools/compare/stock.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"
#include "store/bulk/number.h"
#include "tools/load/gather.h"
#include "tools/load/progress.h"

#define BUILDER_MEMORY (256 * MIB)
#define GENERATED_BATCH 512
#define GENERATED_DOMAINS 9973

struct intake {
	struct stock *stock;
	struct progress *progress;
};

static int add_timed(struct stored *stored, const struct key128 *keys, const struct slice *texts, size_t count,
		     enum mark mark, struct error *err)
{
	uint64_t start = env_monotonic(env_system());
	int result = builder_add(stored->builder, 0, keys, texts, count, mark, err);

	stored->build_time += env_monotonic(env_system()) - start;
	return result;
}

static int add(void *context, unsigned lane, const struct key128 *keys, const struct slice *texts, size_t count,
	       enum mark mark, struct error *err)
{
	struct stock *stock = ((struct intake *)context)->stock;

	if (add_timed(&stock->keys, keys, NULL, count, mark, err) < 0)
		return -1;
	return add_timed(&stock->texts, keys, texts, count, mark, err);
}

static int advance(void *context, const struct gather_progress *progress, struct error *err)
{
	progress_set(((struct intake *)context)->progress, progress->keys,
		     progress->size ? (double)progress->position / (double)progress->size : -1);
	return 0;
}

static int read_file(struct intake *intake, const struct compare_options *options, struct error *err)
{
	const struct gather_options reading = { .feed = options->feed, .threads = 1, .keep_text = true };
	const struct gather_sink sink = { .context = intake, .add = add, .advance = advance };
	struct gather_result gathered;
	struct buf skipped = { 0 };

	if (gather(options->input, 1, &reading, &sink, &gathered, err) < 0)
		return -1;
	progress_end(&intake->progress);
	skips_describe(&gathered.skips, &skipped);
	fputs(buf_string(&skipped), stderr);
	buf_free(&skipped);
	if (!gathered.used)
		return error_set(err, "%s lists nothing; give a file of addresses, or --generate N",
				 options->input->name);
	return 0;
}

static int generate(struct intake *intake, uint64_t total, struct error *err)
{
	char spellings[GENERATED_BATCH][48];
	struct slice texts[GENERATED_BATCH];
	struct key128 keys[GENERATED_BATCH];

	for (uint64_t done = 0; done < total; done += GENERATED_BATCH) {
		size_t count = smaller(total - done, GENERATED_BATCH);

		for (size_t i = 0; i < count; i++) {
			snprintf(spellings[i], sizeof(spellings[i]), "user%" PRIu64 "@host%" PRIu64 ".example",
				 done + i, (done + i) % GENERATED_DOMAINS);
			texts[i] = slice_of(spellings[i]);
		}
		if (digest_many(DIGEST_MD5, texts, count, keys, err) < 0 ||
		    add(intake, 0, keys, texts, count, MARK_LISTED, err) < 0)
			return -1;
		progress_set(intake->progress, done, (double)done / (double)total);
	}
	return 0;
}

static int start(struct stored *stored, const char *folder, double rate, bool keep_text, struct error *err)
{
	struct builder_options options = {
		.memory = BUILDER_MEMORY, .threads = 1, .rate = rate, .keep_text = keep_text
	};

	if (path_format(stored->path, err, "%s/%s", folder, keep_text ? "texts" : "keys") < 0)
		return -1;
	return builder_create(env_system(), stored->path, &options, &stored->builder, err);
}

static int finish(struct stored *stored, uint64_t *entries_r, struct error *err)
{
	struct builder_result built = { 0 };
	uint64_t start = env_monotonic(env_system());
	int result = builder_finish(stored->builder, &built, err);

	stored->build_time += env_monotonic(env_system()) - start;
	*entries_r = built.keys;
	return result;
}

int stock_build(const char *folder, const struct compare_options *options, struct stock *stock_r, struct error *err)
{
	struct intake intake = { stock_r, progress_begin("reading", NULL, 0) };

	*stock_r = (struct stock){ 0 };

	bool failed =
		start(&stock_r->keys, folder, options->rate, false, err) < 0 ||
		start(&stock_r->texts, folder, options->rate, true, err) < 0 ||
		(options->input ? read_file(&intake, options, err) : generate(&intake, options->generate, err)) < 0;

	progress_end(&intake.progress);
	failed = failed || finish(&stock_r->keys, &stock_r->entries, err) < 0 ||
		 finish(&stock_r->texts, &stock_r->entries, err) < 0;
	builder_destroy(&stock_r->keys.builder);
	builder_destroy(&stock_r->texts.builder);
	return failed ? -1 : 0;
}
