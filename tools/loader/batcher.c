#include "tools/loader/batcher.h"

#include <stdio.h>

#include "base/coding.h"

static int deliver(struct batcher *batcher, const struct key128 *keys, const struct slice *texts, size_t count,
		   enum key_state state, struct error *err)
{
	struct key128 sum = { 0 };

	for (size_t i = 0; i < count; i++) {
		sum.high += keys[i].high;
		sum.low += keys[i].low;
	}
	/* An odd factor for each state, so that the sum changes when a key changes its state. */
	batcher->content.high += sum.high * (2 * state - 1);
	batcher->content.low += sum.low * (2 * state - 1);
	batcher->used += count;
	batcher->exceptions += state == KEY_EXCEPTED ? count : 0;
	return batcher->sink->add(batcher->sink->context, batcher->thread, keys, texts, count, state, err);
}

int batcher_add_texts(struct batcher *batcher, const struct slice *texts, size_t count, enum key_state state,
		      struct error *err)
{
	if (!count)
		return 0;
	for (size_t i = 0; i < count; i++)
		batcher->text_bytes += texts[i].len;
	if (digest_many(batcher->digest, texts, count, batcher->digests, err) < 0)
		return -1;
	return deliver(batcher, batcher->digests, texts, count, state, err);
}

int batcher_flush_texts(struct batcher *batcher, struct pending *pending, struct error *err)
{
	size_t count = pending->text_count;

	pending->text_count = pending->text_bytes = 0;
	return batcher_add_texts(batcher, pending->texts, count, pending->state, err);
}

static int flush_keys(struct batcher *batcher, struct pending *pending, struct error *err)
{
	size_t count = pending->key_count;

	pending->key_count = 0;
	return count ? deliver(batcher, pending->keys, NULL, count, pending->state, err) : 0;
}

int batcher_add_key(struct batcher *batcher, struct key128 key, enum key_state state, struct error *err)
{
	struct pending *pending = batcher_pending(batcher, state);

	pending->keys[pending->key_count++] = key;
	return pending->key_count < BATCH_ENTRIES ? 0 : flush_keys(batcher, pending, err);
}

int batcher_add_alone(struct batcher *batcher, struct slice entry, struct slice rule, enum key_state state,
		      bool counted, struct error *err)
{
	const struct gather_sink *sink = batcher->sink;
	char bytes[RUN_TEXT_MAX];
	struct key128 key;

	snprintf(bytes, sizeof(bytes), "%.*s%s%.*s", SLICE_ARGS(entry), rule.len ? "\t" : "", SLICE_ARGS(rule));
	struct slice text = slice_of(bytes);

	if (digest_many(batcher->digest, &entry, 1, &key, err) < 0 || deliver(batcher, &key, &text, 1, state, err) < 0)
		return -1;
	batcher->text_bytes += text.len;
	batcher->content.low += rule.len ? checksum(text.data, text.len, 0) : 0;
	if (counted)
		return 0;
	batcher->used--;
	batcher->exceptions -= state == KEY_EXCEPTED;
	return sink->uncount ? sink->uncount(sink->context, key, err) : 0;
}

int batcher_flush(struct batcher *batcher, struct error *err)
{
	if (batcher_flush_texts(batcher, &batcher->listed, err) < 0 ||
	    batcher_flush_texts(batcher, &batcher->excepted, err) < 0 || flush_keys(batcher, &batcher->listed, err) < 0)
		return -1;
	return flush_keys(batcher, &batcher->excepted, err);
}
