#include "blocklist/state/lists/feed_text.h"

#include <stdlib.h>

#include "base/words.h"
#include "blocklist/mail/pattern.h"
#include "blocklist/state/lists/feed_patterns.h"
#include "blocklist/state/lists/text_index.h"

struct source {
	struct text_index *index; /* NULL once it has ended */
	struct feed_text_item item;
	bool spent, in_newest_run;
};

struct feed_text {
	const struct list *list;
	struct buf pattern_table;
	struct feed_text_item *patterns;
	size_t pattern_count, pattern_capacity, next_pattern;
	size_t count;
	struct source sources[]; /* one for each part of each run, the oldest run first */
};

static int compare_patterns(const void *a, const void *b)
{
	const struct feed_text_item *first = a, *second = b;
	int order = slice_compare(first->entry, second->entry);

	return order ? order : (first->entry.data > second->entry.data) - (first->entry.data < second->entry.data);
}

static int read_patterns(struct feed_text *text, struct slice from, struct error *err)
{
	struct pattern_line line;
	size_t depth = 0;

	if (feed_patterns_read(&text->list->note.current, text->list->bulk, &text->pattern_table, err) < 0)
		return -1;
	for (struct slice rest = buf_slice(&text->pattern_table); pattern_line_take(&rest, &line);) {
		depth += line.op == PATTERN_IF || line.op == PATTERN_UNLESS;
		depth -= line.op == PATTERN_ENDIF && depth;
		if ((line.op != PATTERN_MATCH && line.op != PATTERN_MISMATCH) || slice_compare(line.shown, from) < 0)
			continue;
		if (array_reserve(&text->patterns, &text->pattern_capacity, text->pattern_count + 1,
				  sizeof(*text->patterns), err) < 0)
			return -1;
		text->patterns[text->pattern_count++] =
			(struct feed_text_item){ line.shown, line.rule,
						 is_one_of(line.rule, "OK DUNNO") ? KEY_EXCEPTED : KEY_LISTED,
						 depth || line.op == PATTERN_MISMATCH };
	}
	if (text->pattern_count)
		qsort(text->patterns, text->pattern_count, sizeof(*text->patterns), compare_patterns);
	return 0;
}

int feed_text_open(const struct view *view, const struct list *list, struct slice from, struct feed_text **text_r,
		   struct error *err)
{
	if (list->bulk && bulk_check(list->bulk, err) < 0)
		return -1;

	size_t runs = list->bulk ? bulk_run_count(list->bulk) : 0, count = 0;

	for (size_t i = 0; i < runs; i++)
		count += text_index_parts(bulk_run(list->bulk, i));

	struct feed_text *text = calloc(1, sizeof(*text) + count * sizeof(struct source));

	if (!text)
		return error_no_memory(err);
	text->list = list;

	int result = list->note.current.pattern_chunks ? read_patterns(text, from, err) : 0;

	for (size_t i = 0; i < runs; i++) {
		struct run *run = bulk_run(list->bulk, i);

		for (size_t part = 0; result == 0 && part < text_index_parts(run); part++) {
			struct source *source = &text->sources[text->count++];

			*source = (struct source){ .spent = true, .in_newest_run = i + 1 == runs };
			result = text_index_open(view->env, run, part, from, &source->index, err);
		}
	}
	if (result < 0)
		feed_text_close(&text);
	*text_r = text;
	return result;
}

void feed_text_close(struct feed_text **text)
{
	if (!*text)
		return;
	for (size_t i = 0; i < (*text)->count; i++)
		text_index_close(&(*text)->sources[i].index);
	buf_free(&(*text)->pattern_table);
	free((*text)->patterns);
	free(*text);
	*text = NULL;
}

static int refill(struct source *source, struct error *err)
{
	struct slice text;
	int found = text_index_next(source->index, &text, &source->item.state, err);

	if (found <= 0) {
		text_index_close(&source->index);
		return found;
	}
	source->item.entry = before_first(text, '\t');
	source->item.rule = slice_skip(text, source->item.entry.len + (source->item.entry.len < text.len));
	source->spent = false;
	return 0;
}

/* The newest source that has the least entry, or NULL. */
static int find_least(struct feed_text *text, struct source **least_r, struct error *err)
{
	*least_r = NULL;
	for (struct source *source = text->sources; source < text->sources + text->count; source++) {
		if (source->index && source->spent && refill(source, err) < 0)
			return -1;
		if (source->index && (!*least_r || slice_compare(source->item.entry, (*least_r)->item.entry) <= 0))
			*least_r = source;
	}
	return 0;
}

int feed_text_next(struct feed_text *text, struct feed_text_item *item_r, struct error *err)
{
	for (struct source *least; find_least(text, &least, err) == 0;) {
		if (text->next_pattern < text->pattern_count &&
		    (!least || slice_compare(text->patterns[text->next_pattern].entry, least->item.entry) < 0)) {
			*item_r = text->patterns[text->next_pattern++];
			return 1;
		}
		if (!least)
			return 0;
		*item_r = least->item;
		for (struct source *source = text->sources; source <= least; source++)
			source->spent |= source->index && slice_equal(source->item.entry, item_r->entry);
		/* A newer run may speak of the key without its text, as when it deletes it. */
		if (!least->in_newest_run &&
		    backend_get(text->list->backend, &item_r->entry, 1, &item_r->state, err) < 0)
			return -1;
		if (item_r->state != KEY_ABSENT)
			return 1;
	}
	return -1;
}

static int count_missing(void *count, const struct bulk_item *item, struct error *err)
{
	*(uint64_t *)count += !before_first(item->text, '\t').len;
	return 0;
}

int feed_text_missing(const struct view *view, const struct list *list, uint64_t *count_r, struct error *err)
{
	size_t runs = list->bulk ? bulk_run_count(list->bulk) : 0;
	bool any_text = false;

	*count_r = 0;
	for (size_t i = 0; i < runs; i++) {
		struct run *run = bulk_run(list->bulk, i);
		struct run_stats stats;

		run_get_stats(run, &stats);
		*count_r += stats.text_bytes ? 0 : stats.keys;
		any_text |= stats.text_bytes > 0;
		for (size_t part = 0; part < text_index_parts(run); part++) {
			AUTO(text_index_close) struct text_index *index = NULL;

			if (text_index_open(view->env, run, part, slice_of(""), &index, err) < 0)
				return -1;
			*count_r += text_index_missing(index);
		}
	}
	if (!any_text)
		*count_r = list->note.current.entries;
	if (!any_text || !*count_r || runs == 1)
		return 0;
	/* Newer runs may have deleted those keys, or given them text. */
	*count_r = 0;
	return bulk_visit(list->bulk, NULL, count_missing, count_r, err);
}
