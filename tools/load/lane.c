#include "tools/load/lane.h"

#include <stdlib.h>

/* Enough to keep the digest's vectors full, and little enough to stay in the processor's cache. */
#define BATCH_ENTRIES 512
#define BATCH_TEXT_BYTES (BATCH_ENTRIES * 48)

/* Entries of one mark. The texts wait to be digested; the keys came as digests. */
struct pending {
	enum mark mark;
	size_t text_count, text_bytes, key_count;
	struct slice texts[BATCH_ENTRIES];
	struct key128 keys[BATCH_ENTRIES];
	char bytes[BATCH_TEXT_BYTES + ENTRY_MAX + 1];
};

struct lane {
	unsigned number;
	const struct gather_options *options;
	const struct gather_sink *sink;
	const struct source_chunk *chunk;
	const char *name;
	struct pending listed, excepted;
	struct key128 digests[BATCH_ENTRIES];
	struct lane_tally tally;
};

int lane_create(unsigned number, const struct gather_options *options, const struct gather_sink *sink,
		struct lane **lane_r, struct error *err)
{
	struct lane *lane = calloc(1, sizeof(*lane));

	if (!lane)
		return error_no_memory(err);
	lane->number = number;
	lane->options = options;
	lane->sink = sink;
	lane->listed.mark = MARK_LISTED;
	lane->excepted.mark = MARK_EXCEPTED;
	*lane_r = lane;
	return 0;
}

void lane_destroy(struct lane **lane)
{
	free(*lane);
	*lane = NULL;
}

const struct lane_tally *lane_tally(const struct lane *lane)
{
	return &lane->tally;
}

static int deliver(struct lane *lane, const struct key128 *keys, const struct slice *texts, size_t count,
		   enum mark mark, struct error *err)
{
	struct key128 sum = { 0 };

	for (size_t i = 0; i < count; i++) {
		sum.high += keys[i].high;
		sum.low += keys[i].low;
	}
	/* An odd factor for each mark, so that the sum changes when a key changes its mark. */
	lane->tally.content.high += sum.high * (2 * mark - 1);
	lane->tally.content.low += sum.low * (2 * mark - 1);
	lane->tally.used += count;
	lane->tally.exceptions += mark == MARK_EXCEPTED ? count : 0;
	return lane->sink->add(lane->sink->context, lane->number, keys, texts, count, mark, err);
}

static int flush_texts(struct lane *lane, struct pending *pending, struct error *err)
{
	size_t count = pending->text_count;

	if (!count)
		return 0;
	if (lane->options->keep_text)
		lane->tally.text_bytes += pending->text_bytes;
	pending->text_count = pending->text_bytes = 0;
	if (digest_many(lane->options->digest, pending->texts, count, lane->digests, err) < 0)
		return -1;
	return deliver(lane, lane->digests, lane->options->keep_text ? pending->texts : NULL, count, pending->mark,
		       err);
}

static int flush_keys(struct lane *lane, struct pending *pending, struct error *err)
{
	size_t count = pending->key_count;

	pending->key_count = 0;
	return count ? deliver(lane, pending->keys, NULL, count, pending->mark, err) : 0;
}

/* Takes the text that has been written at the end of the batch's bytes. */
static inline int commit_text(struct lane *lane, struct pending *pending, size_t len, struct error *err)
{
	pending->texts[pending->text_count++] = slice_make(pending->bytes + pending->text_bytes, len);
	pending->text_bytes += len;
	if (pending->text_count < BATCH_ENTRIES && pending->text_bytes < BATCH_TEXT_BYTES)
		return 0;
	return flush_texts(lane, pending, err);
}

static int skip_item(struct lane *lane, const struct feed_item *item, const char *cause, bool wide)
{
	struct skip skip = {
		.input = lane->chunk->input, .name = lane->name, .cause = cause, .line = item->line, .wide = wide
	};

	skips_add(&lane->tally.skips, &skip, item->text);
	return 0;
}

static struct pending *pending_for(struct lane *lane, const struct feed_item *item)
{
	return item->mark == MARK_EXCEPTED ? &lane->excepted : &lane->listed;
}

static bool is_guarded(const struct lane *lane, const struct feed_item *item)
{
	return lane->options->guard && item->mark == MARK_LISTED;
}

static int check_digest(struct lane *lane, const struct feed_item *item, enum digest_kind kind, struct error *err)
{
	bool usual = kind == lane->options->digest;
	struct digest_sighting *first = usual ? &lane->tally.usual : &lane->tally.other;

	if (lane->options->keep_text)
		return error_set(err,
				 "%s:%llu: this is a digest, but the exact backend keeps each entry's text; "
				 "load hashed lists with --backend bloom or md5",
				 lane->name, (unsigned long long)item->line);
	if (!first->name)
		*first = (struct digest_sighting){ lane->name, lane->chunk->input, item->line, kind };
	return usual ? 0 : error_set(err, "a digest of another kind");
}

static int take_digest(struct lane *lane, const struct feed_item *item, enum digest_kind kind, struct key128 key,
		       struct error *err)
{
	struct pending *pending = pending_for(lane, item);
	bool exported = item->is_key && lane->chunk->declares;

	if (exported)
		kind = lane->chunk->digest;
	if (check_digest(lane, item, kind, err) < 0)
		return -1;
	const char *cause = is_guarded(lane, item) ? wide_guard_digest(lane->options->guard, kind, key) : NULL;
	if (cause)
		return skip_item(lane, item, cause, true);
	lane->tally.kinds |= exported ? lane->chunk->kinds : ENTRY_PLAIN_KINDS | ENTRY_PUBLISHED;
	pending->keys[pending->key_count++] = key;
	return pending->key_count < BATCH_ENTRIES ? 0 : flush_keys(lane, pending, err);
}

static int take_entry(struct lane *lane, const struct feed_item *item, struct error *err)
{
	struct pending *pending = pending_for(lane, item);
	struct entry entry;
	const char *cause = entry_parse(item->text, &entry);

	if (cause)
		return skip_item(lane, item, cause, false);
	cause = is_guarded(lane, item) ? wide_guard_entry(lane->options->guard, &entry) : NULL;
	if (cause)
		return skip_item(lane, item, cause, true);
	lane->tally.kinds |= entry.kind;
	/* The guard has already turned bare suffixes away, and asking again would be slow. */
	if (entry.kind == ENTRY_DOMAIN && !is_guarded(lane, item) && domain_is_public_suffix(entry_slice(&entry)))
		lane->tally.kinds |= ENTRY_BARE_SUFFIX;
	memcpy(pending->bytes + pending->text_bytes, entry.text, entry.len);
	return commit_text(lane, pending, entry.len, err);
}

static int take_item(void *context, const struct feed_item *item, struct error *err)
{
	struct lane *lane = context;
	struct pending *pending = pending_for(lane, item);
	enum digest_kind kind;
	struct key128 key;

	if (item->skipped)
		return skip_item(lane, item, item->skipped, false);
	if (entry_fold_simple_address(item->text, pending->bytes + pending->text_bytes)) {
		lane->tally.kinds |= ENTRY_ADDRESS;
		return commit_text(lane, pending, item->text.len, err);
	}
	if (digest_parse(item->text, &kind, &key))
		return take_digest(lane, item, kind, key, err);
	return take_entry(lane, item, err);
}

static int take_other_line(struct lane *lane, struct slice line, uint64_t number, struct error *err)
{
	struct feed_item item = { .text = line, .line = number, .mark = MARK_LISTED };
	enum digest_kind kind;
	struct key128 key;

	if (digest_parse(line, &kind, &key))
		return take_digest(lane, &item, kind, key, err);
	return feed_plain_line(line, number, take_item, lane, err);
}

/* The fast twin of feed_chunk_each() with take_item(). */
static int take_plain_lines(struct lane *lane, const struct feed_chunk *chunk, struct error *err)
{
	struct pending *pending = &lane->listed;
	const char *at = chunk->text.data, *end = at + chunk->text.len, *newline;

	for (uint64_t number = chunk->first_line; at < end && (newline = memchr(at, '\n', end - at)); number++) {
		struct slice line = slice_make(at, newline - at);
		int result;

		/* An address may start with a character that also starts a comment. */
		if (*at != '#' && *at != '/' && entry_fold_simple_address(line, pending->bytes + pending->text_bytes)) {
			lane->tally.kinds |= ENTRY_ADDRESS;
			result = commit_text(lane, pending, line.len, err);
		} else {
			result = take_other_line(lane, line, number, err);
		}
		if (result < 0)
			return -1;
		at = newline + 1;
	}
	return 0;
}

int lane_take(struct lane *lane, const struct source_chunk *chunk, const char *name, struct error *err)
{
	lane->chunk = chunk;
	lane->name = name;
	int result = chunk->chunk.plain ? take_plain_lines(lane, &chunk->chunk, err)
					: feed_chunk_each(&chunk->chunk, take_item, lane, err);
	if (result < 0 || flush_texts(lane, &lane->listed, err) < 0 || flush_texts(lane, &lane->excepted, err) < 0 ||
	    flush_keys(lane, &lane->listed, err) < 0)
		return -1;
	return flush_keys(lane, &lane->excepted, err);
}
