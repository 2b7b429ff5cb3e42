/*
 * A table of patterns, ready to be asked. An index of trigrams picks the lines that can match, as a filter does for
 * keys, and PCRE2 decides. A line is compiled when it is first picked. Safe from many threads.
 */
#pragma once

#include "blocklist/mail/pattern.h"
#include "blocklist/mail/regex.h"

struct pattern_set;

/* Takes over the table's memory. The time is linear in its size. */
int pattern_set_create(struct buf *table, struct pattern_set **set_r, struct error *err);
void pattern_set_destroy(struct pattern_set **set);

/* One subject on its way through a set; { 0 } is ready for use. */
struct pattern_walk {
	struct regex_matcher matcher; /* has the groups of the line last given */
	const struct pattern_set *set;
	struct slice subject;
	struct buf picked; /* a bit for each line */
	size_t next, tried;
	uint64_t began;
};

/* The subject is borrowed. */
int pattern_walk_begin(struct pattern_walk *walk, const struct pattern_set *set, struct slice subject,
		       struct error *err);
/* Returns 1 for the next line that matches, 0 at the end, and -1 if a pattern ran past a limit. */
int pattern_walk_next(struct pattern_walk *walk, const struct pattern_line **line_r, struct error *err);
void pattern_walk_free(struct pattern_walk *walk);
