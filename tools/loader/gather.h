/* The path from files to keys: reads, parses, guards and digests on many threads, and hands batches to a sink. */
#pragma once

#include "blocklist/mail/wide.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/pattern_pile.h"
#include "tools/loader/report/observer.h"
#include "tools/loader/source.h"

struct gather_progress {
	uint64_t keys, text_bytes; /* handed to the sink so far */
	uint64_t position, size; /* of the inputs; the size is 0 if it is not known */
};

struct gather_sink {
	void *context;
	/* As builder_add(). Duplicates come too, and `texts` is NULL for digests. */
	int (*add)(void *context, unsigned thread, const struct key128 *keys, const struct slice *texts, size_t count,
		   enum key_state state, struct error *err);
	/* Forgets all so far, which is coming again under another digest. Never with `keep_text` or `digest_fixed_by`.
	 */
	int (*restart)(void *context, struct error *err);
	/* After each chunk, from one thread at a time. May be NULL. */
	int (*advance)(void *context, const struct gather_progress *progress, struct error *err);
	/* A key that was added is no entry in its own right. May be NULL. */
	int (*uncount)(void *context, struct key128 key, struct error *err);
};

struct gather_options {
	struct feed_options feed;
	unsigned threads; /* at least 1 */
	enum digest_kind digest; /* unless the content holds digests of another kind */
	const char *digest_fixed_by; /* if not NULL, those are an error, which names this: "--digest", "the list" */
	bool keep_text; /* the sink needs each entry's text, so a digest is an error */
	const struct wide_guard *guard; /* may be NULL */
	bool bars_suffixes, bars_locals; /* with a guard, `.de` and `info@` are too wide as well */
	struct pattern_pile *patterns; /* takes the patterns, which are skipped if it is NULL */
	uint64_t replay_memory; /* see source_open() */
	struct observer *observer; /* whose figures are kept up; may be NULL */
};

struct gather_result {
	enum digest_kind digest;
	unsigned kinds; /* of enum entry_kind */
	bool has_suffix; /* it may list a whole suffix, such as `.de` */
	uint64_t used, exceptions; /* duplicates included; the second are among the first */
	bool skipped_pattern, skipped_network; /* a line had one, and the list takes none */
	uint64_t inert; /* of the skipped lines, those that could never match */
	uint64_t mended; /* entries whose text had to be made safe for an MTA */
	struct feed_traits traits;
	struct key128 content; /* a sum over the keys and their states */
	uint64_t checksum;
	const char *idle_input; /* the name of the first that gave no entry, or NULL */
	const char *guessed_input; /* see source_guessed_input() */
	struct skips skips;
};

int gather(const struct load_input *inputs, size_t count, const struct gather_options *options,
	   const struct gather_sink *sink, struct gather_result *result_r, struct error *err);
