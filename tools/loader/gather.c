#include "tools/loader/gather.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/pool.h"
#include "tools/loader/digester.h"

/* One reading of the inputs, under one digest. */
struct pass {
	const struct load_input *inputs;
	size_t input_count;
	const struct gather_options *options;
	const struct gather_sink *sink;
	struct source *source;
	struct digester **digesters;
	atomic_uint started;
	bool *gave_entries; /* for each input */

	pthread_mutex_t mutex;
	struct gather_progress progress;
	atomic_bool stop;
	bool failed;
	struct error failure;
	struct digest_sighting usual, other;
};

static void fail(struct pass *pass, const struct error *err)
{
	pthread_mutex_lock(&pass->mutex);
	if (!pass->failed)
		pass->failure = *err;
	pass->failed = true;
	pass->stop = true;
	pthread_mutex_unlock(&pass->mutex);
}

static int take_chunk(struct pass *pass, struct digester *digester, const struct source_chunk *chunk, struct error *err)
{
	struct observer *observer = pass->options->observer;
	const struct digester_counts *counts = digester_counts(digester);
	uint64_t used = counts->used, text_bytes = counts->text_bytes;

	if (digester_take(digester, chunk, pass->inputs[chunk->input].name, err) < 0)
		return -1;
	pthread_mutex_lock(&pass->mutex);
	pass->gave_entries[chunk->input] |= counts->used > used;
	pass->progress.keys += counts->used - used;
	pass->progress.text_bytes += counts->text_bytes - text_bytes;
	if (chunk->position > pass->progress.position)
		pass->progress.position = chunk->position;
	if (observer) {
		observer->entries = pass->progress.keys;
		observer->done = pass->progress.position;
		observer->total = pass->progress.size;
	}
	int result = pass->sink->advance ? pass->sink->advance(pass->sink->context, &pass->progress, err) : 0;
	pthread_mutex_unlock(&pass->mutex);
	return result;
}

static void work(void *argument)
{
	struct pass *pass = argument;
	struct digester *digester = pass->digesters[pass->started++];
	struct source_chunk scratch = { 0 };
	const struct source_chunk *chunk;
	struct error err;
	int result = 0;

	while (result >= 0 && !pass->stop && (result = source_next(pass->source, &scratch, &chunk, &err)) > 0)
		result = take_chunk(pass, digester, chunk, &err);
	if (digester_counts(digester)->other.name)
		pass->stop = true;
	else if (result < 0)
		fail(pass, &err);
	feed_chunk_free(&scratch.chunk);
}

static void keep_earlier(struct digest_sighting *first, const struct digest_sighting *seen)
{
	if (seen->name &&
	    (!first->name || seen->input < first->input || (seen->input == first->input && seen->line < first->line)))
		*first = *seen;
}

static void sum_up(struct pass *pass, struct gather_result *result)
{
	*result = (struct gather_result){ .digest = pass->options->digest, .checksum = source_checksum(pass->source) };
	for (unsigned i = 0; i < pass->options->threads; i++) {
		const struct digester_counts *counts = digester_counts(pass->digesters[i]);

		result->kinds |= counts->kinds;
		result->has_suffix |= counts->has_suffix;
		feed_traits_merge(&result->traits, &counts->traits);
		result->skipped_pattern |= counts->skipped_pattern;
		result->skipped_network |= counts->skipped_network;
		result->inert += counts->inert;
		result->mended += counts->mended;
		result->used += counts->used;
		result->exceptions += counts->exceptions;
		result->content.high += counts->content.high;
		result->content.low += counts->content.low;
		skips_merge(&result->skips, &counts->skips);
		keep_earlier(&pass->usual, &counts->usual);
		keep_earlier(&pass->other, &counts->other);
	}
	result->guessed_input = source_guessed_input(pass->source);
	for (size_t i = 0; i < pass->input_count && !result->idle_input; i++)
		if (!pass->gave_entries[i])
			result->idle_input = pass->inputs[i].name;
}

/* It stops early, and succeeds, on a digest of another kind. */
static int run_pass(struct pass *pass, struct gather_result *result_r, struct error *err)
{
	pass->progress = (struct gather_progress){ .size = source_size(pass->source) };
	pass->stop = false;
	memset(pass->gave_entries, 0, pass->input_count * sizeof(bool));
	for (unsigned i = 0; i < pass->options->threads; i++) {

		digester_destroy(&pass->digesters[i]);
		if (digester_create(i, pass->options, pass->sink, &pass->digesters[i], err) < 0)
			return -1;
	}
	pass->started = 0;
	pool_run("gather", pass->options->threads, work, pass);
	if (pass->failed) {
		*err = pass->failure;
		return -1;
	}
	sum_up(pass, result_r);
	return 0;
}

/* Prepares another pass, under the digest that the content turned out to hold. */
static int change_digest(struct pass *pass, struct gather_options *options, struct error *err)
{
	struct digest_sighting other = pass->other;
	unsigned long long line = other.line;
	const char *kind = digest_name(other.kind);

	if (pass->usual.name)
		return error_set(err,
				 "%s:%llu: mixed kinds of digest: this is %s, but %s:%llu is %s; "
				 "a list holds one kind, so load each into a list of its own",
				 other.name, line, kind, pass->usual.name, (unsigned long long)pass->usual.line,
				 digest_name(pass->usual.kind));
	if (options->digest_fixed_by)
		return error_set(err,
				 "%s:%llu: this digest is %s, but %s has %s; "
				 "a list holds one kind, which only a full load with --digest %s changes",
				 other.name, line, kind, options->digest_fixed_by, digest_name(options->digest), kind);
	int rewound = source_rewind(pass->source, err);
	if (rewound < 0)
		return -1;
	if (!rewound)
		return error_set(err,
				 "%s:%llu: the first %s digest comes after too many plain entries, "
				 "and a pipe cannot be read again; pass --digest %s",
				 other.name, line, kind, kind);
	options->digest = other.kind;
	pass->usual = other;
	pass->other = (struct digest_sighting){ 0 };
	return pass->sink->restart(pass->sink->context, err);
}

int gather(const struct load_input *inputs, size_t count, const struct gather_options *options,
	   const struct gather_sink *sink, struct gather_result *result_r, struct error *err)
{
	struct gather_options current = *options;
	struct pass pass = {
		.inputs = inputs,
		.input_count = count,
		.options = &current,
		.sink = sink,
		.digesters = calloc(options->threads, sizeof(struct digester *)),
		.gave_entries = calloc(count + 1, sizeof(bool)),
		.mutex = PTHREAD_MUTEX_INITIALIZER,
	};
	int result = pass.digesters && pass.gave_entries
			     ? source_open(inputs, count, &options->feed, options->replay_memory, &pass.source, err)
			     : error_no_memory(err);

	while (result == 0 && (result = run_pass(&pass, result_r, err)) == 0 && pass.other.name)
		result = change_digest(&pass, &current, err);
	for (unsigned i = 0; pass.digesters && i < options->threads; i++)
		digester_destroy(&pass.digesters[i]);
	source_close(&pass.source);
	free(pass.gave_entries);
	free(pass.digesters);
	return result;
}
