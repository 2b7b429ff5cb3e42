#include "tools/loader/digester.h"

#include <stdlib.h>

#include "base/words.h"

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

struct digester {
	unsigned number;
	const struct gather_options *options;
	const struct gather_sink *sink;
	const struct source_chunk *chunk;
	const char *name;
	struct pending listed, excepted;
	struct key128 digests[BATCH_ENTRIES];
	struct digester_counts counts;
};

int digester_create(unsigned number, const struct gather_options *options, const struct gather_sink *sink,
		    struct digester **digester_r, struct error *err)
{
	struct digester *digester = calloc(1, sizeof(*digester));

	if (!digester)
		return error_no_memory(err);
	digester->number = number;
	digester->options = options;
	digester->sink = sink;
	digester->listed.mark = MARK_LISTED;
	digester->excepted.mark = MARK_EXCEPTED;
	*digester_r = digester;
	return 0;
}

void digester_destroy(struct digester **digester)
{
	free(*digester);
	*digester = NULL;
}

const struct digester_counts *digester_counts(const struct digester *digester)
{
	return &digester->counts;
}

static int deliver(struct digester *digester, const struct key128 *keys, const struct slice *texts, size_t count,
		   enum mark mark, struct error *err)
{
	struct key128 sum = { 0 };

	for (size_t i = 0; i < count; i++) {
		sum.high += keys[i].high;
		sum.low += keys[i].low;
	}
	/* An odd factor for each mark, so that the sum changes when a key changes its mark. */
	digester->counts.content.high += sum.high * (2 * mark - 1);
	digester->counts.content.low += sum.low * (2 * mark - 1);
	digester->counts.used += count;
	digester->counts.exceptions += mark == MARK_EXCEPTED ? count : 0;
	return digester->sink->add(digester->sink->context, digester->number, keys, texts, count, mark, err);
}

static int flush_texts(struct digester *digester, struct pending *pending, struct error *err)
{
	size_t count = pending->text_count;

	if (!count)
		return 0;
	if (digester->options->keep_text)
		digester->counts.text_bytes += pending->text_bytes;
	pending->text_count = pending->text_bytes = 0;
	if (digest_many(digester->options->digest, pending->texts, count, digester->digests, err) < 0)
		return -1;
	return deliver(digester, digester->digests, digester->options->keep_text ? pending->texts : NULL, count,
		       pending->mark, err);
}

static int flush_keys(struct digester *digester, struct pending *pending, struct error *err)
{
	size_t count = pending->key_count;

	pending->key_count = 0;
	return count ? deliver(digester, pending->keys, NULL, count, pending->mark, err) : 0;
}

/* Takes the text that has been written at the end of the batch's bytes. */
static inline int commit_text(struct digester *digester, struct pending *pending, size_t len, struct error *err)
{
	pending->texts[pending->text_count++] = slice_make(pending->bytes + pending->text_bytes, len);
	pending->text_bytes += len;
	if (pending->text_count < BATCH_ENTRIES && pending->text_bytes < BATCH_TEXT_BYTES)
		return 0;
	return flush_texts(digester, pending, err);
}

static int skip_item(struct digester *digester, const struct feed_item *item, const char *cause, bool wide)
{
	struct skip skip = { .input = digester->chunk->input,
			     .name = digester->name,
			     .cause = cause,
			     .line = item->line,
			     .wide = wide };

	skips_add(&digester->counts.skips, &skip, item->text);
	return 0;
}

static struct pending *pending_for(struct digester *digester, const struct feed_item *item)
{
	return item->mark == MARK_EXCEPTED ? &digester->excepted : &digester->listed;
}

static bool is_guarded(const struct digester *digester, const struct feed_item *item)
{
	return digester->options->guard && item->mark == MARK_LISTED;
}

static int check_digest(struct digester *digester, const struct feed_item *item, enum digest_kind kind,
			struct error *err)
{
	bool usual = kind == digester->options->digest;
	struct digest_sighting *first = usual ? &digester->counts.usual : &digester->counts.other;

	if (digester->options->keep_text)
		return error_set(err,
				 "%s:%llu: this is a digest, but the exact backend keeps each entry's text; "
				 "load hashed lists with --backend bloom or md5",
				 digester->name, (unsigned long long)item->line);
	if (!first->name)
		*first = (struct digest_sighting){ digester->name, digester->chunk->input, item->line, kind };
	return usual ? 0 : error_set(err, "a digest of another kind");
}

static int take_digest(struct digester *digester, const struct feed_item *item, enum digest_kind kind,
		       struct key128 key, struct error *err)
{
	struct pending *pending = pending_for(digester, item);
	bool exported = item->is_key && digester->chunk->declares;

	if (exported)
		kind = digester->chunk->digest;
	if (check_digest(digester, item, kind, err) < 0)
		return -1;
	const char *cause = is_guarded(digester, item) ? wide_guard_digest(digester->options->guard, kind, key) : NULL;
	if (cause)
		return skip_item(digester, item, cause, true);
	digester->counts.kinds |= exported ? digester->chunk->kinds : ENTRY_PLAIN_KINDS | ENTRY_PUBLISHED;
	pending->keys[pending->key_count++] = key;
	return pending->key_count < BATCH_ENTRIES ? 0 : flush_keys(digester, pending, err);
}

static int take_entry(struct digester *digester, const struct feed_item *item, struct error *err)
{
	struct pending *pending = pending_for(digester, item);
	struct entry entry;
	const char *cause = entry_parse(item->text, &entry);

	if (cause)
		return skip_item(digester, item, cause, false);
	cause = is_guarded(digester, item) ? wide_guard_entry(digester->options->guard, &entry) : NULL;
	if (cause)
		return skip_item(digester, item, cause, true);
	digester->counts.kinds |= entry.kind;
	/* The guard has already turned bare suffixes away, and asking again would be slow. */
	if (entry.kind == ENTRY_DOMAIN && !is_guarded(digester, item) && domain_is_public_suffix(entry_slice(&entry)))
		digester->counts.kinds |= ENTRY_BARE_SUFFIX;
	memcpy(pending->bytes + pending->text_bytes, entry.text, entry.len);
	return commit_text(digester, pending, entry.len, err);
}

static int take_item(void *context, const struct feed_item *item, struct error *err)
{
	struct digester *digester = context;
	struct pending *pending = pending_for(digester, item);
	enum digest_kind kind;
	struct key128 key;

	if (item->skipped)
		return skip_item(digester, item, item->skipped, false);
	if (entry_fold_simple_address(item->text, pending->bytes + pending->text_bytes)) {
		digester->counts.kinds |= ENTRY_ADDRESS;
		return commit_text(digester, pending, item->text.len, err);
	}
	if (digest_parse(item->text, &kind, &key))
		return take_digest(digester, item, kind, key, err);
	return take_entry(digester, item, err);
}

static int take_other_line(struct digester *digester, struct slice line, uint64_t number, struct error *err)
{
	struct feed_item item = { .text = line, .line = number, .mark = MARK_LISTED };
	enum digest_kind kind;
	struct key128 key;

	if (digest_parse(line, &kind, &key))
		return take_digest(digester, &item, kind, key, err);
	return feed_plain_line(line, number, take_item, digester, err);
}

/* The fast twin of feed_chunk_each() with take_item(). */
static int take_plain_lines(struct digester *digester, const struct feed_chunk *chunk, struct error *err)
{
	struct pending *pending = &digester->listed;
	struct slice rest = buf_slice(&chunk->text), line;

	for (uint64_t number = chunk->first_line; take_line(&rest, &line); number++) {
		int result;

		/* An address may start with a character that also starts a comment. */
		if (line.data[0] != '#' && line.data[0] != '/' &&
		    entry_fold_simple_address(line, pending->bytes + pending->text_bytes)) {
			digester->counts.kinds |= ENTRY_ADDRESS;
			result = commit_text(digester, pending, line.len, err);
		} else {
			result = take_other_line(digester, line, number, err);
		}
		if (result < 0)
			return -1;
	}
	return 0;
}

int digester_take(struct digester *digester, const struct source_chunk *chunk, const char *name, struct error *err)
{
	digester->chunk = chunk;
	digester->name = name;
	int result = chunk->chunk.plain ? take_plain_lines(digester, &chunk->chunk, err)
					: feed_chunk_each(&chunk->chunk, take_item, digester, err);
	if (result < 0 || flush_texts(digester, &digester->listed, err) < 0 ||
	    flush_texts(digester, &digester->excepted, err) < 0 || flush_keys(digester, &digester->listed, err) < 0)
		return -1;
	return flush_keys(digester, &digester->excepted, err);
}
