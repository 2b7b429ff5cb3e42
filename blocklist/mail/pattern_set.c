#include "blocklist/mail/pattern_set.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "base/log.h"
#include "base/units.h"
#include "blocklist/mail/trigrams.h"

/* Of processor time, for one subject in one set. */
#define WALK_TIME_MAX (500 * MILLISECOND)
#define TRIES_BETWEEN_CLOCKS 32

/* Some bits for each trigram. A text that lacks a bit of a clause's signature lacks one of its trigrams. */
struct signature {
	uint64_t words[4];
};

struct line {
	struct pattern_line text;
	size_t end; /* of an `if`: the line after its `endif` */
	_Atomic(pcre2_code *) code;
};

/* A clause, filed under its rarest trigram. */
struct posting {
	struct signature signature;
	uint32_t trigram, line, next; /* `next` counts from 1 */
};

struct pattern_set {
	struct buf table;
	struct line *lines;
	size_t count, capacity;
	uint64_t *always; /* a bit for each line that the index cannot rule out */
	uint32_t *buckets; /* each is the place of a posting, from 1 */
	unsigned bucket_bits;
	struct posting *postings;
	size_t posting_count, posting_capacity;
};

struct indexer {
	struct pattern_set *set;
	uint32_t *uses; /* of the trigrams of each bucket */
	size_t line;
	struct error *err;
	bool failed;
};

static uint32_t hash(uint32_t trigram, unsigned bits)
{
	return (uint32_t)(trigram * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

static void set_bit(uint64_t *words, size_t bit)
{
	words[bit / 64] |= UINT64_C(1) << bit % 64;
}

static size_t bitmap_words(const struct pattern_set *set)
{
	return set->count / 64 + 1;
}

static void count_uses(void *context, const struct clause *clause)
{
	struct indexer *indexer = context;

	for (size_t i = 0; i < clause->count; i++)
		indexer->uses[hash(clause->trigrams[i], indexer->set->bucket_bits)]++;
}

static void file_clause(void *context, const struct clause *clause)
{
	struct indexer *indexer = context;
	struct pattern_set *set = indexer->set;
	struct posting posting = { .line = (uint32_t)indexer->line };
	uint32_t fewest = UINT32_MAX;

	if (!clause->count) {
		set_bit(set->always, indexer->line);
		return;
	}
	for (size_t i = 0; i < clause->count; i++) {
		uint32_t uses = indexer->uses[hash(clause->trigrams[i], set->bucket_bits)];

		set_bit(posting.signature.words, hash(clause->trigrams[i], 8));
		if (uses < fewest) {
			fewest = uses;
			posting.trigram = clause->trigrams[i];
		}
	}
	if (array_reserve(&set->postings, &set->posting_capacity, set->posting_count + 1, sizeof(posting),
			  indexer->err) < 0) {
		indexer->failed = true;
		return;
	}
	posting.next = set->buckets[hash(posting.trigram, set->bucket_bits)];
	set->postings[set->posting_count++] = posting;
	set->buckets[hash(posting.trigram, set->bucket_bits)] = (uint32_t)set->posting_count;
}

static int build_index(struct pattern_set *set, struct error *err)
{
	for (set->bucket_bits = 4; (size_t)1 << set->bucket_bits < 8 * set->count;)
		set->bucket_bits++;

	struct indexer indexer = { set, calloc((size_t)1 << set->bucket_bits, sizeof(uint32_t)), .err = err };

	set->buckets = calloc((size_t)1 << set->bucket_bits, sizeof(*set->buckets));
	set->always = calloc(bitmap_words(set), sizeof(*set->always));
	if (!indexer.uses || !set->buckets || !set->always) {
		free(indexer.uses);
		return error_no_memory(err);
	}
	for (size_t i = 0; i < set->count; i++)
		if (set->lines[i].text.op == PATTERN_MATCH)
			trigrams_of_regex(set->lines[i].text.regex, count_uses, &indexer);
	for (; indexer.line < set->count; indexer.line++) {
		const struct pattern_line *line = &set->lines[indexer.line].text;

		if (line->op == PATTERN_MATCH)
			trigrams_of_regex(line->regex, file_clause, &indexer);
		else if (line->op != PATTERN_ENDIF)
			set_bit(set->always, indexer.line);
	}
	free(indexer.uses);
	return indexer.failed ? -1 : 0;
}

static bool is_condition(enum pattern_op op)
{
	return op == PATTERN_IF || op == PATTERN_UNLESS;
}

/* While an `if` is open, its `end` is the place of the one round it, from 1. Returns that. */
static size_t close_condition(struct pattern_set *set, size_t open)
{
	size_t outer = set->lines[open - 1].end;

	set->lines[open - 1].end = set->count;
	return outer;
}

static int read_lines(struct pattern_set *set, struct error *err)
{
	struct slice rest = buf_slice(&set->table);
	size_t open = 0;

	for (struct pattern_line text; pattern_line_take(&rest, &text);) {
		if (array_reserve(&set->lines, &set->capacity, set->count + 1, sizeof(*set->lines), err) < 0)
			return -1;
		set->lines[set->count++] = (struct line){ text, open };
		if (is_condition(text.op))
			open = set->count;
		else if (text.op == PATTERN_ENDIF && open)
			open = close_condition(set, open);
	}
	while (open)
		open = close_condition(set, open);
	return 0;
}

int pattern_set_create(struct buf *table, struct pattern_set **set_r, struct error *err)
{
	struct pattern_set *set = buf_check(table, err) == 0 ? calloc(1, sizeof(*set)) : NULL;

	if (!set)
		return error_no_memory(err);
	set->table = *table;
	*table = (struct buf){ 0 };
	if (read_lines(set, err) < 0 || build_index(set, err) < 0)
		pattern_set_destroy(&set);
	*set_r = set;
	return set ? 0 : -1;
}

void pattern_set_destroy(struct pattern_set **set)
{
	struct pattern_set *old = *set;

	if (!old)
		return;
	for (size_t i = 0; i < old->count; i++)
		pcre2_code_free(old->lines[i].code);
	buf_free(&old->table);
	free(old->lines);
	free(old->always);
	free(old->buckets);
	free(old->postings);
	free(old);
	*set = NULL;
}

static bool covers(const struct signature *text, const struct signature *clause)
{
	uint64_t lacking = 0;

	for (size_t i = 0; i < COUNT_OF(text->words); i++)
		lacking |= clause->words[i] & ~text->words[i];
	return !lacking;
}

int pattern_walk_begin(struct pattern_walk *walk, const struct pattern_set *set, struct slice subject,
		       struct error *err)
{
	struct signature signature = { 0 };

	walk->set = set;
	walk->subject = subject;
	walk->next = walk->tried = walk->began = 0;
	buf_clear(&walk->picked);
	buf_append(&walk->picked, set->always, bitmap_words(set) * sizeof(*set->always));
	if (buf_check(&walk->picked, err) < 0)
		return -1;
	for (size_t i = 0; i + 3 <= subject.len; i++)
		set_bit(signature.words, hash(trigram_at(subject.data + i), 8));
	for (size_t i = 0; i + 3 <= subject.len; i++) {
		uint32_t trigram = trigram_at(subject.data + i);

		for (uint32_t at = set->buckets[hash(trigram, set->bucket_bits)]; at; at = set->postings[at - 1].next) {
			const struct posting *posting = &set->postings[at - 1];

			if (posting->trigram == trigram && covers(&signature, &posting->signature))
				set_bit((uint64_t *)walk->picked.data, posting->line);
		}
	}
	return 0;
}

/* Moves on to a line that was picked. False if none is left. */
static bool find_picked(struct pattern_walk *walk)
{
	const uint64_t *picked = (const uint64_t *)walk->picked.data;

	for (; walk->next < walk->set->count; walk->next = (walk->next | 63) + 1) {
		uint64_t rest = picked[walk->next / 64] >> walk->next % 64;

		if (rest) {
			walk->next += (size_t)__builtin_ctzll(rest);
			return true;
		}
	}
	return false;
}

static bool is_out_of_time(struct pattern_walk *walk)
{
	struct timespec spent;

	if (++walk->tried % TRIES_BETWEEN_CLOCKS || clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent) < 0)
		return false;

	uint64_t now = (uint64_t)spent.tv_sec * SECOND + (uint64_t)spent.tv_nsec / 1000;

	walk->began = walk->began ? walk->began : now;
	return now - walk->began > (walk->matcher.as_postfix ? 20 : 1) * WALK_TIME_MAX;
}

/* Threads that find a line not yet compiled each compile it, and the first one's is kept. */
static int try_line(struct pattern_walk *walk, struct line *line, struct error *err)
{
	pcre2_code *kept = atomic_load_explicit(&line->code, memory_order_acquire);

	if (is_out_of_time(walk))
		return error_code(err, E2BIG, "the patterns before it took too long");
	if (!kept) {
		pcre2_code *code = regex_compile(line->text.regex, err);

		if (!code)
			return -1;
		if (atomic_compare_exchange_strong(&line->code, &kept, code))
			kept = code;
		else
			pcre2_code_free(code);
	}
	return regex_match(&walk->matcher, kept, walk->subject, err);
}

int pattern_walk_next(struct pattern_walk *walk, const struct pattern_line **line_r, struct error *err)
{
	while (find_picked(walk)) {
		struct line *line = &walk->set->lines[walk->next++];
		int matches = try_line(walk, line, err);

		if (matches < 0) {
			error_prefix(err, "the pattern %.*s", (int)smaller(line->text.shown.len, 200),
				     line->text.shown.data);
			if (err->code != ERANGE)
				return -1;
			log_warning("pattern", "%s; as in Postfix, its line is passed over for %.*s", err->text,
				    SLICE_ARGS(walk->subject));
		}

		bool holds = matches == (line->text.op == PATTERN_MATCH || line->text.op == PATTERN_IF);

		if (is_condition(line->text.op)) {
			walk->next = holds ? walk->next : line->end;
		} else if (holds) {
			*line_r = &line->text;
			return 1;
		}
	}
	return 0;
}

void pattern_walk_free(struct pattern_walk *walk)
{
	regex_matcher_free(&walk->matcher);
	buf_free(&walk->picked);
}
