#include "tools/loader/compare/dataset.h"

#include <inttypes.h>
#include <stdio.h>

#include "blocklist/state/lists/backend.h"
#include "tools/loader/gather.h"

#define BUILDER_MEMORY (256 * MIB)
#define GENERATED_BATCH 512
#define GENERATED_DOMAINS 9973

static const struct storage_row {
	const char *folder;
	enum backend_kind backend;
} storages[STORAGES] = {
	[STORED_KEYS] = { "keys", BACKEND_BLOOM },
	[STORED_TEXTS] = { "texts", BACKEND_EXACT },
	[STORED_RIBBON] = { "ribbon", BACKEND_RIBBON },
};

static int add_timed(struct stored *stored, const struct key128 *keys, const struct slice *texts, size_t count,
		     enum key_state state, struct error *err)
{
	uint64_t start = env_monotonic(env_system());
	int result = builder_add(stored->builder, 0, keys, texts, count, state, err);

	stored->build_time += env_monotonic(env_system()) - start;
	return result;
}

static int add(void *context, unsigned thread, const struct key128 *keys, const struct slice *texts, size_t count,
	       enum key_state state, struct error *err)
{
	struct dataset *dataset = context;

	for (size_t i = 0; i < dataset->count; i++)
		if (add_timed(&dataset->stored[i], keys, i == STORED_TEXTS ? texts : NULL, count, state, err) < 0)
			return -1;
	return 0;
}

static int read_file(struct dataset *dataset, const struct compare_options *options, struct error *err)
{
	const struct gather_options reading = {
		.feed = options->feed, .threads = 1, .keep_text = true, .observer = options->observer
	};
	const struct gather_sink sink = { dataset, add };
	struct gather_result gathered;

	if (gather(options->input, 1, &reading, &sink, &gathered, err) < 0)
		return -1;
	options->observer->begin(options->observer, NULL);
	options->observer->show_skips(options->observer, &gathered.skips);
	if (!gathered.used)
		return error_set(err, "%s lists nothing; give a file of addresses, or --generate N",
				 options->input->name);
	return 0;
}

static int generate(struct dataset *dataset, struct observer *observer, uint64_t total, struct error *err)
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
		    add(dataset, 0, keys, texts, count, KEY_LISTED, err) < 0)
			return -1;
		observer->entries = done;
		observer->total = total;
	}
	return 0;
}

static int start(struct stored *stored, const char *folder, double rate, const struct storage_row *storage,
		 struct error *err)
{
	struct builder_options options = { .memory = BUILDER_MEMORY, .threads = 1, .rate = rate };

	backend_choose_build(storage->backend, &options);
	if (path_format(stored->path, err, "%s/%s", folder, storage->folder) < 0)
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

int dataset_build(const char *folder, const struct compare_options *options, struct dataset *dataset_r,
		  struct error *err)
{
	int result = 0;

	*dataset_r = (struct dataset){ .count = options->ribbon ? STORAGES : STORED_RIBBON };
	options->observer->begin(options->observer, "reading");
	for (size_t i = 0; result == 0 && i < dataset_r->count; i++)
		result = start(&dataset_r->stored[i], folder, options->rate, &storages[i], err);
	if (result == 0)
		result = options->input ? read_file(dataset_r, options, err)
					: generate(dataset_r, options->observer, options->generate, err);
	options->observer->begin(options->observer, NULL);
	for (size_t i = 0; i < dataset_r->count; i++) {
		if (result == 0)
			result = finish(&dataset_r->stored[i], &dataset_r->entries, err);
		builder_destroy(&dataset_r->stored[i].builder);
	}
	return result;
}
