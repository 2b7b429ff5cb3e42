#include "tools/loader/digester.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/scan.h"
#include "base/words.h"
#include "blocklist/mail/classify.h"
#include "blocklist/mail/postfix_search.h"
#include "blocklist/mail/range.h"
#include "blocklist/mail/role.h"
#include "blocklist/mail/simple.h"
#include "tools/loader/batcher.h"
#include "tools/loader/entry_action.h"

#define LINES_AT_ONCE 128

static const char is_pattern[] = "it is a pattern";

struct digester {
	const struct gather_options *options;
	unsigned kinds; /* that the list's role takes */
	const struct source_chunk *chunk;
	const char *name;
	struct buf rule, regex;
	struct batcher batcher;
	struct digester_counts counts;
};

int digester_create(unsigned number, const struct gather_options *options, const struct gather_sink *sink,
		    struct digester **digester_r, struct error *err)
{
	struct digester *digester = calloc(1, sizeof(*digester));

	if (!digester)
		return error_no_memory(err);
	digester->options = options;
	digester->kinds = role_type(options->feed.roles)->kinds;
	digester->batcher.thread = number;
	digester->batcher.digest = options->digest;
	digester->batcher.sink = sink;
	digester->batcher.listed.state = KEY_LISTED;
	digester->batcher.excepted.state = KEY_EXCEPTED;
	*digester_r = digester;
	return 0;
}

void digester_destroy(struct digester **digester)
{
	if (!*digester)
		return;
	buf_free(&(*digester)->rule);
	buf_free(&(*digester)->regex);
	free(*digester);
	*digester = NULL;
}

const struct digester_counts *digester_counts(const struct digester *digester)
{
	return &digester->counts;
}

static bool mentions_network(struct slice text)
{
	struct range range;

	for (struct slice word; slice_next_word(&text, " \t,;|\"'!", &word);)
		if (is_like_network(word) && !range_parse(word, false, &range))
			return true;
	return false;
}

static int skip_item(struct digester *digester, const struct feed_item *item, const char *cause, bool wide)
{
	struct skip skip = { .input = digester->chunk->input,
			     .name = digester->name,
			     .cause = cause,
			     .line = item->line,
			     .wide = wide };

	if (item->uncounted)
		return 0;
	skips_add(&digester->counts.skips, &skip, item->text);
	digester->counts.inert += item->inert;
	digester->counts.skipped_pattern |= cause == is_pattern && !digester->options->feed.patterns;
	if (!(digester->kinds & ENTRY_NETWORK) && !digester->counts.skipped_network)
		digester->counts.skipped_network = mentions_network(item->text);
	return 0;
}

static bool is_guarded(const struct digester *digester, const struct feed_item *item)
{
	return digester->options->guard && item->state == KEY_LISTED;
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
	bool exported = item->is_key && digester->chunk->declares;

	if (exported)
		kind = digester->chunk->digest;
	if (check_digest(digester, item, kind, err) < 0)
		return -1;
	const char *cause = is_guarded(digester, item) ? wide_guard_digest(digester->options->guard, kind, key) : NULL;
	if (cause)
		return skip_item(digester, item, cause, true);
	digester->counts.kinds |= exported ? digester->chunk->kinds : ENTRY_PLAIN_KINDS | ENTRY_PUBLISHED;
	digester->counts.has_suffix |= !exported || (digester->chunk->kinds & ENTRY_SUBDOMAINS);
	return batcher_add_key(&digester->batcher, key, item->state, err);
}

static bool is_whole_suffix(const struct entry *entry)
{
	return entry->kind == ENTRY_SUBDOMAINS && domain_is_public_suffix(slice_skip(entry_slice(entry), 1));
}

static const char *why_too_wide(const struct digester *digester, const struct entry *entry)
{
	const char *cause = wide_guard_entry(digester->options->guard, entry);
	struct network network;

	if (cause)
		return cause;
	if (entry->kind == ENTRY_NETWORK && !network_parse(entry_slice(entry), &network) &&
	    network_touches_private(&network))
		return "loopback, private or link-local addresses, which may be this site's own";
	if (digester->options->bars_locals && entry->kind == ENTRY_LOCAL)
		return "a name at every domain, which this feed has not blocked before";
	if (digester->options->bars_suffixes && is_whole_suffix(entry))
		return "a whole suffix, which this feed has not blocked before";
	return NULL;
}

static int add_pattern(struct digester *digester, const struct feed_item *item, struct pattern_line line,
		       struct error *err)
{
	const struct pattern_place place = { digester->chunk->input, item->line, !item->uncounted };
	bool is_rule = line.op == PATTERN_MATCH || line.op == PATTERN_MISMATCH;

	if (!digester->options->patterns)
		return skip_item(digester, item, is_pattern, false);
	if (is_rule && item->state == KEY_EXCEPTED && !line.rule.len)
		line.rule = slice_of("DUNNO");
	digester->batcher.used += place.counted;
	digester->batcher.exceptions += place.counted && item->state == KEY_EXCEPTED;
	return pattern_pile_add(digester->options->patterns, place, &line, err);
}

static int take_pattern_entry(struct digester *digester, const struct feed_item *item, const struct entry *entry,
			      struct slice rule, struct error *err)
{
	buf_clear(&digester->regex);
	pattern_to_regex(entry_slice(entry), &digester->regex);
	if (buf_check(&digester->regex, err) < 0)
		return -1;
	return add_pattern(
		digester, item,
		(struct pattern_line){ PATTERN_MATCH, entry_slice(entry), buf_slice(&digester->regex), rule }, err);
}

static const char *parse_entry(const struct digester *digester, const struct feed_item *item, struct entry *entry_r)
{
	const struct feed_options *feed = &digester->options->feed;
	bool takes_patterns = feed->patterns || item->is_exported || feed->is_table;
	/* An expression that is not wanted is not even compiled. */
	const char *cause = feed->is_table ? postfix_entry_parse(item->text, feed->roles, entry_r)
			    : !takes_patterns && is_regular_expression(item->text)
				    ? is_pattern
				    : entry_parse_for(item->text, digester->kinds, entry_r);

	/* What a list has exported changes only if that list kept a table's own spelling. */
	if (feed->by_name && digester->chunk->declares && (cause || !slice_equal(entry_slice(entry_r), item->text)))
		return postfix_entry_parse(item->text, feed->roles, entry_r);
	if (cause)
		return cause == entry_r->text ? phrases_keep(feed->phrases, cause) : cause;
	if (!takes_patterns && (entry_r->kind & (ENTRY_PATTERNS | ENTRY_NULL | ENTRY_ANY)))
		return is_pattern;
	if (feed->no_subdomains && entry_r->kind == ENTRY_DOMAIN && !item->is_exported) {
		memmove(entry_r->text + 1, entry_r->text, ++entry_r->len);
		entry_r->text[0] = '@';
		entry_r->kind = ENTRY_AT_DOMAIN;
	}
	return NULL;
}

static void note_entry(struct digester *digester, const struct feed_item *item, const struct entry *entry)
{
	struct digester_counts *counts = &digester->counts;

	counts->kinds |= entry->kind;
	/* The guard has already turned bare suffixes away, and asking again would be slow. */
	if (entry->kind == ENTRY_DOMAIN && !is_guarded(digester, item) && domain_is_public_suffix(entry_slice(entry)))
		counts->kinds |= ENTRY_BARE_SUFFIX;
	if (!counts->has_suffix && item->state == KEY_LISTED)
		counts->has_suffix = is_whole_suffix(entry);
	prefixes_add(&counts->traits.prefixes, entry);
}

static int add_entry(struct digester *digester, const struct feed_item *item, const struct entry *entry,
		     struct slice rule, struct error *err)
{
	struct pending *pending = batcher_pending(&digester->batcher, item->state);

	note_entry(digester, item, entry);
	if (entry->kind & ENTRY_PATTERNS)
		return take_pattern_entry(digester, item, entry, rule, err);
	if (item->uncounted || rule.len)
		return batcher_add_alone(&digester->batcher, entry_slice(entry), rule, item->state, !item->uncounted,
					 err);
	memcpy(pending_space(pending), entry->text, entry->len);
	return batcher_commit_text(&digester->batcher, pending, entry->len, err);
}

/* It is taken whole or not at all. */
static int take_range(struct digester *digester, const struct feed_item *item, struct slice rule, struct error *err)
{
	struct range range;
	struct entry entry;
	const char *cause = range_parse(item->text, false, &range);

	if (cause)
		return skip_item(digester, item, cause, false);
	for (struct range rest = range; is_guarded(digester, item) && range_take(&rest, &entry);)
		if ((cause = why_too_wide(digester, &entry)))
			return skip_item(digester, item, cause, true);
	while (range_take(&range, &entry))
		if (add_entry(digester, item, &entry, rule, err) < 0)
			return -1;
	return 0;
}

static int take_entry(struct digester *digester, const struct feed_item *item, struct slice rule, struct error *err)
{
	struct entry entry;
	const char *cause = parse_entry(digester, item, &entry);

	if ((digester->kinds & ENTRY_NETWORK) && cause && starts_like_network(item->text))
		return take_range(digester, item, rule, err);
	if (cause)
		return skip_item(digester, item, cause, false);
	cause = is_guarded(digester, item) ? why_too_wide(digester, &entry) : NULL;
	return cause ? skip_item(digester, item, cause, true) : add_entry(digester, item, &entry, rule, err);
}

static int take_text(struct digester *digester, const struct feed_item *item, struct slice rule, struct error *err)
{
	struct pending *pending = batcher_pending(&digester->batcher, item->state);
	enum digest_kind kind;
	struct key128 key;

	if (item->uncounted || rule.len || (digester->options->feed.is_table && !item->is_key))
		return take_entry(digester, item, rule, err);
	if ((digester->kinds & ENTRY_ADDRESS) && entry_fold_simple_address(item->text, pending_space(pending))) {
		digester->counts.kinds |= ENTRY_ADDRESS;
		return batcher_commit_text(&digester->batcher, pending, item->text.len, err);
	}
	/* A login may look like a digest. */
	if ((item->is_key || (digester->kinds & ENTRY_DOMAIN)) && digest_parse(item->text, &kind, &key))
		return take_digest(digester, item, kind, key, err);
	return take_entry(digester, item, rule, err);
}

static int take_table_line(struct digester *digester, const struct feed_item *item, struct pattern_line line,
			   struct error *err)
{
	const char *cause = NULL;

	if (is_guarded(digester, item) && line.op == PATTERN_MISMATCH)
		cause = "all that its pattern does not match";
	else if (is_guarded(digester, item) && line.op == PATTERN_MATCH)
		cause = wide_guard_regex(digester->options->guard, line.regex, !(digester->kinds & ENTRY_ADDRESS));
	if (cause)
		return skip_item(digester, item, cause, true);
	digester->counts.kinds |= ENTRY_REGEX;
	return add_pattern(digester, item, line, err);
}

static void skip_rule(struct digester *digester, const struct feed_item *item, struct slice action, const char *cause)
{
	struct feed_item whole = *item;
	char line[256];

	snprintf(line, sizeof(line), "%.*s %.*s", SLICE_ARGS(item->text), SLICE_ARGS(action));
	whole.text = slice_of(line);
	skip_item(digester, &whole, cause, false);
}

static int take_ruled(struct digester *digester, const struct feed_item *encoded, struct error *err)
{
	struct pattern_line line = rule_item_line(encoded);
	struct feed_item item = { line.shown, encoded->line, KEY_LISTED, .uncounted = encoded->uncounted };

	if (line.rule.len) {
		struct entry_action meant = entry_action_of(line.rule, &digester->options->feed, &digester->rule);

		if (buf_check(&digester->rule, err) < 0)
			return -1;
		if (meant.skipped)
			skip_rule(digester, &item, line.rule, meant.skipped);
		item.state = meant.state;
		item.uncounted |= meant.skipped != NULL;
		line.rule = meant.rule;
		digester->counts.mended += meant.was_mended && !item.uncounted;
	}
	return encoded->form == ITEM_PATTERN ? take_table_line(digester, &item, line, err)
					     : take_text(digester, &item, line.rule, err);
}

static int take_item(void *context, const struct feed_item *item, struct error *err)
{
	struct digester *digester = context;
	struct feed_traits traits;

	/* Without a line that Postfix would use, some mail would meet another fate. */
	if (item->skipped && !item->inert && digester->options->feed.is_table)
		return error_set(err,
				 "%s:%llu: a list cannot hold this line: %s; change it, or leave the table to Postfix",
				 digester->name, (unsigned long long)item->line, item->skipped);
	if (item->skipped)
		return skip_item(digester, item, item->skipped, false);
	if (item->form == ITEM_ENTRY)
		return take_text(digester, item, slice_of(""), err);
	if (item->form != ITEM_TRAITS)
		return take_ruled(digester, item, err);
	memcpy(&traits, item->text.data, sizeof(traits));
	feed_traits_merge(&digester->counts.traits, &traits);
	return 0;
}

static int take_other_line(struct digester *digester, struct slice line, uint64_t number, struct error *err)
{
	struct feed_item item = { .text = line, .line = number, .state = KEY_LISTED };
	enum digest_kind kind;
	struct key128 key;

	if (digest_parse(line, &kind, &key))
		return take_digest(digester, &item, kind, key, err);
	return feed_plain_line(&digester->chunk->chunk, line, number, take_item, digester, err);
}

/* The fast twin of feed_chunk_each() with take_item(). */
static int take_plain_lines(struct digester *digester, const struct feed_chunk *chunk, struct error *err)
{
	struct slice rest = buf_slice(&chunk->text), lines[LINES_AT_ONCE];
	struct simple_address folded[LINES_AT_ONCE];
	_Alignas(SIMPLE_MAX) char lower[LINES_AT_ONCE * SIMPLE_MAX];

	for (uint64_t number = chunk->first_line, count; (count = take_lines(&rest, lines, LINES_AT_ONCE));
	     number += count) {
		size_t simple = 0;

		simple_addresses_fold(cpu_level(), lines, count, lower, folded);
		for (size_t i = 0; i < count; i++) {
			if (folded[i].canonical)
				lines[simple++] = slice_make(lower + i * SIMPLE_MAX, lines[i].len);
			else if (take_other_line(digester, lines[i], number + i, err) < 0)
				return -1;
		}
		digester->counts.kinds |= simple ? ENTRY_ADDRESS : 0;
		if (batcher_add_texts(&digester->batcher, lines, simple, KEY_LISTED, err) < 0)
			return -1;
	}
	return 0;
}

int digester_take(struct digester *digester, const struct source_chunk *chunk, const char *name, struct error *err)
{
	struct batcher *batcher = &digester->batcher;

	digester->chunk = chunk;
	digester->name = name;
	int result = chunk->chunk.plain ? take_plain_lines(digester, &chunk->chunk, err)
					: feed_chunk_each(&chunk->chunk, take_item, digester, err);
	if (result < 0 || batcher_flush(batcher, err) < 0)
		return -1;
	digester->counts.used = batcher->used;
	digester->counts.exceptions = batcher->exceptions;
	digester->counts.text_bytes = batcher->text_bytes;
	digester->counts.content = batcher->content;
	return 0;
}
