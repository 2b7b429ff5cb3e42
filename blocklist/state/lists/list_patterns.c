#include "blocklist/state/lists/list_patterns.h"

#include <stdlib.h>

#include "blocklist/state/lists/feed_patterns.h"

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
	struct dated_line line = { listing->clock, reading->text.len };

	if (listing->verb != LISTING_ADD && listing->verb != LISTING_EXCEPT)
		return 1;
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

static int read_table(const struct view *view, const struct list *list, struct slice scope, struct buf *table,
		      struct error *err)
{
	struct reading reading = { 0 };
	int result = listings_of_patterns(view->store, list->settings.name, scope, note_line, &reading, err);
	struct dated_line *lines = (struct dated_line *)reading.lines.data;
	size_t count = result < 0 ? 0 : reading.lines.len / sizeof(*lines);

	if (count)
		qsort(lines, count, sizeof(*lines), compare_lines);
	for (size_t i = 0; i < count; i++)
		buf_append(table, reading.text.data + lines[i].at, lines[i].len);
	buf_free(&reading.text);
	buf_free(&reading.regex);
	buf_free(&reading.lines);
	return result < 0 ? -1 : buf_check(table, err);
}

const struct pattern_set *list_hand_patterns(const struct view *view, const struct list *list, struct error *err)
{
	const struct pattern_set *set = list->hand_patterns->set;
	AUTO(buf_free) struct buf table = { 0 };

	if (set || read_table(view, list, slice_of(""), &table, err) < 0)
		return set;
	return keep(list->hand_patterns, &table, err);
}

int list_read_patterns(const struct view *view, const struct list *list, struct slice scope, struct pattern_set **set_r,
		       struct error *err)
{
	AUTO(buf_free) struct buf table = { 0 };

	*set_r = NULL;
	if (read_table(view, list, scope, &table, err) < 0)
		return -1;
	return table.len ? pattern_set_create(&table, set_r, err) : 0;
}
