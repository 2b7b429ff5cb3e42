/* Digests one thread's entries in batches, and hands the keys to the sink of gather(). */
#pragma once

#include "tools/loader/gather.h"

/* Enough to keep the digest's vectors full, and little enough to stay in the processor's cache. */
#define BATCH_ENTRIES 512
#define BATCH_TEXT_BYTES (BATCH_ENTRIES * 48)

/* Entries of one state. The texts wait to be digested; the keys came as digests. */
struct pending {
	enum key_state state;
	size_t text_count, text_bytes, key_count;
	struct slice texts[BATCH_ENTRIES];
	struct key128 keys[BATCH_ENTRIES];
	char bytes[BATCH_TEXT_BYTES + ENTRY_MAX + 1];
};

/* Start with zeros, and set the first three fields and the states of the next two. */
struct batcher {
	unsigned thread;
	enum digest_kind digest;
	const struct gather_sink *sink;
	struct pending listed, excepted;
	struct key128 digests[BATCH_ENTRIES];
	uint64_t used, exceptions, text_bytes;
	struct key128 content;
};

static inline struct pending *batcher_pending(struct batcher *batcher, enum key_state state)
{
	return state == KEY_EXCEPTED ? &batcher->excepted : &batcher->listed;
}

/* Where the next entry's text is to be written. */
static inline char *pending_space(struct pending *pending)
{
	return pending->bytes + pending->text_bytes;
}

int batcher_flush_texts(struct batcher *batcher, struct pending *pending, struct error *err);

/* Takes the text that has been written there. */
static inline int batcher_commit_text(struct batcher *batcher, struct pending *pending, size_t len, struct error *err)
{
	pending->texts[pending->text_count++] = slice_make(pending_space(pending), len);
	pending->text_bytes += len;
	if (pending->text_count < BATCH_ENTRIES && pending->text_bytes < BATCH_TEXT_BYTES)
		return 0;
	return batcher_flush_texts(batcher, pending, err);
}

/* Takes up to BATCH_ENTRIES texts at once. */
int batcher_add_texts(struct batcher *batcher, const struct slice *texts, size_t count, enum key_state state,
		      struct error *err);
int batcher_add_key(struct batcher *batcher, struct key128 key, enum key_state state, struct error *err);
/* For an entry that has a rule, which is otherwise empty, or that is not counted. */
int batcher_add_alone(struct batcher *batcher, struct slice entry, struct slice rule, enum key_state state,
		      bool counted, struct error *err);
int batcher_flush(struct batcher *batcher, struct error *err);
