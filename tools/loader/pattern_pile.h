/* A load's patterns, which threads bring in any order, as one table in the order of the input. */
#pragma once

#include <pthread.h>

#include "blocklist/mail/pattern.h"
#include "tools/loader/runs.h"

struct pattern_place {
	size_t input;
	uint64_t line;
	bool counted;
};

/* { 0 } is empty. */
struct pattern_pile {
	pthread_mutex_t mutex;
	struct piled_pattern *lines;
	size_t line_count, line_capacity;
	struct buf bytes;

	/* Once it is finished. Of patterns that stand twice outside any `if`, the table has the first. */
	struct buf table;
	uint64_t entries;
};

/* Safe from many threads. Lines of one place keep the order in which they came. */
int pattern_pile_add(struct pattern_pile *pile, struct pattern_place place, const struct pattern_line *line,
		     struct error *err);
int pattern_pile_finish(struct pattern_pile *pile, struct error *err);
void pattern_pile_free(struct pattern_pile *pile);

/* Fails if a list cannot have that many. */
int patterns_check_size(struct slice table, struct error *err);

/*
 * Gives the table with those of `change` appended, or deleted, and adds to the difference. A pattern that is there
 * already takes the new action in its old place. An `if` block counts as a whole.
 */
int patterns_change(struct slice table, struct slice change, bool deleting, struct buf *out,
		    struct difference *difference, struct error *err);
/* Adds what replacing one table with the other would do to the difference. */
int patterns_compare(struct slice before, struct slice after, struct difference *difference, struct error *err);
