#include "blocklist/state/lists/list_patterns.h"

#include <stdlib.h>

#include "base/words.h"
#include "blocklist/state/lists/feed_patterns.h"
#include "store/common/unique.h"

#define SCOPE_PATTERNS_BYTES (64 * MIB)
#define GENERATIONS 4096

struct list_patterns {
	atomic_uint holders;
	_Atomic(struct pattern_set *) set;
};

/* Where one listing's line is in the text. */
struct dated_line {
	uint64_t clock;
	size_t at, len;
};

struct reading {
	struct buf text, regex, lines;
	uint64_t now; /* those that have expired by then are left out */
	uint64_t good_from; /* the latest of their expiries */
};

int list_patterns_create(struct list_patterns **patterns_r, struct error *err)
{
	*patterns_r = list_patterns_hold(calloc(1, sizeof(**patterns_r)));
	return *patterns_r ? 0 : error_no_memory(err);
}

struct list_patterns *list_patterns_hold(struct list_patterns *patterns)
{
	if (patterns)
		atomic_fetch_add(&patterns->holders, 1);
	return patterns;
}

void list_patterns_release(struct list_patterns **held)
{
	struct list_patterns *patterns = *held;

	*held = NULL;
	if (!patterns || atomic_fetch_sub(&patterns->holders, 1) > 1)
		return;

	struct pattern_set *set = patterns->set;

	pattern_set_destroy(&set);
	free(patterns);
}

/* Threads that find no set each make one and the first is kept, so that none waits for another's I/O. */
static const struct pattern_set *keep(struct list_patterns *patterns, struct buf *table, struct error *err)
{
	struct pattern_set *set, *kept = NULL;

	if (pattern_set_create(table, &set, err) < 0)
		return NULL;
	if (atomic_compare_exchange_strong(&patterns->set, &kept, set))
		return set;
	pattern_set_destroy(&set);
	return kept;
}

const struct pattern_set *list_feed_patterns(const struct list *list, struct error *err)
{
	const struct pattern_set *set = list->feed_patterns->set;
	AUTO(buf_free) struct buf table = { 0 };

	if (set || feed_patterns_read(&list->note.current, list->bulk, &table, err) < 0)
		return set;
	return keep(list->feed_patterns, &table, err);
}

static int note_line(void *context, const struct listing *listing, struct error *err)
{
	struct reading *reading = context;
	struct dated_line line = { listing_made_at(listing), reading->text.len };

	if (listing->verb != LISTING_ADD && listing->verb != LISTING_EXCEPT)
		return 1;
	if (!listing_in_force(listing, reading->now)) {
		reading->good_from = larger(reading->good_from, listing->expires);
		return 1;
	}
	buf_clear(&reading->regex);
	pattern_to_regex(listing->entry, &reading->regex);
	pattern_line_append(&reading->text,
			    &(struct pattern_line){ PATTERN_MATCH, listing->entry, buf_slice(&reading->regex) });
	line.len = reading->text.len - line.at;
	buf_append(&reading->lines, &line, sizeof(line));
	return reading->regex.failed || reading->text.failed || reading->lines.failed ? error_no_memory(err) : 1;
}

static int compare_lines(const void *a, const void *b)
{
	const struct dated_line *first = a, *second = b;

	return first->clock != second->clock ? (first->clock < second->clock ? -1 : 1)
					     : (first->at < second->at ? -1 : 1);
}

static int read_table(const struct view *view, const struct list *list, struct slice scope, struct reading *reading,
		      struct buf *table, struct error *err)
{
	int result = listings_of_patterns(view->store, list->settings.name, scope, note_line, reading, err);
	struct dated_line *lines = (struct dated_line *)reading->lines.data;
	size_t count = result < 0 ? 0 : reading->lines.len / sizeof(*lines);

	if (count)
		qsort(lines, count, sizeof(*lines), compare_lines);
	for (size_t i = 0; i < count; i++)
		buf_append(table, reading->text.data + lines[i].at, lines[i].len);
	buf_free(&reading->text);
	buf_free(&reading->regex);
	buf_free(&reading->lines);
	return result < 0 ? -1 : buf_check(table, err);
}

const struct pattern_set *list_hand_patterns(const struct view *view, const struct list *list, struct error *err)
{
	const struct pattern_set *set = list->hand_patterns->set;
	AUTO(buf_free) struct buf table = { 0 };

	if (set || read_table(view, list, slice_of(""), &(struct reading){ 0 }, &table, err) < 0)
		return set;
	return keep(list->hand_patterns, &table, err);
}

/*
 * A set is cached under its key and a generation, which the key shares with few others. A change moves that on, so the
 * old set is never found again, even if a reader that began before the change puts it in afterwards.
 */
struct scope_patterns {
	struct cache *cache;
	uint64_t seed; /* so that nobody can choose a scope with another's key */
	_Atomic uint64_t generations[GENERATIONS];
};

struct cached_set {
	struct pattern_set *set;
	uint64_t good_from;
};

int scope_patterns_create(struct scope_patterns **patterns_r, struct error *err)
{
	if (!(*patterns_r = calloc(1, sizeof(**patterns_r))))
		return error_no_memory(err);
	return unique_number(&(*patterns_r)->seed, err) < 0
		       ? -1
		       : cache_create(SCOPE_PATTERNS_BYTES, &(*patterns_r)->cache, err);
}

void scope_patterns_destroy(struct scope_patterns **patterns)
{
	if (*patterns)
		cache_destroy(&(*patterns)->cache);
	free(*patterns);
	*patterns = NULL;
}

uint64_t scope_patterns_key(const struct scope_patterns *patterns, struct slice list, struct slice scope)
{
	return checksum(scope.data, scope.len, checksum(list.data, list.len, patterns->seed));
}

void scope_patterns_changed(struct scope_patterns *patterns, uint64_t key)
{
	patterns->generations[key % GENERATIONS]++;
}

static void destroy_cached(void *cached)
{
	pattern_set_destroy(&((struct cached_set *)cached)->set);
}

static int read_scope(const struct view *view, const struct list *list, struct slice scope, struct cache_block **held_r,
		      struct error *err)
{
	AUTO(buf_free) struct buf table = { 0 };
	struct reading reading = { .now = env_now(view->env) };

	if (read_table(view, list, scope, &reading, &table, err) < 0 ||
	    cache_block_create(sizeof(struct cached_set), held_r, err) < 0)
		return -1;

	struct cached_set *cached = (struct cached_set *)cache_block_data(*held_r);
	/* About what it takes once every line is compiled. The cache must take even the largest. */
	size_t bytes = smaller(4 * table.len + 512 * count_lines(buf_slice(&table)), SCOPE_PATTERNS_BYTES / 2);

	*cached = (struct cached_set){ NULL, reading.good_from };
	cache_block_own(*held_r, bytes, destroy_cached);
	return table.len ? pattern_set_create(&table, &cached->set, err) : 0;
}

int list_scope_patterns(const struct view *view, const struct list *list, struct slice scope,
			struct cache_block **held_r, const struct pattern_set **set_r, struct error *err)
{
	struct scope_patterns *patterns = view->scope_patterns;
	uint64_t key = scope_patterns_key(patterns, slice_of(list->settings.name), scope);
	uint64_t generation = patterns->generations[key % GENERATIONS];

	if (!(*held_r = cache_find(patterns->cache, key, generation))) {
		if (read_scope(view, list, scope, held_r, err) < 0)
			return -1;
		cache_insert(patterns->cache, key, generation, *held_r);
	} else if (env_now(view->env) < ((struct cached_set *)cache_block_data(*held_r))->good_from) {
		/* The clock has gone back, so a pattern that had expired is in force again. */
		scope_patterns_changed(patterns, key);
		cache_release(held_r);
		if (read_scope(view, list, scope, held_r, err) < 0)
			return -1;
	}
	*set_r = ((struct cached_set *)cache_block_data(*held_r))->set;
	return 0;
}
