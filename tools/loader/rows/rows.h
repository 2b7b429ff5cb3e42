/*
 * What the other cells of a table's row, or the other keys of a JSON record, say of its entry: whether --where takes
 * it, whether it is to be skipped, and, at the end, whether the file as a whole left a doubt. docs/rows.md states the
 * rules. What a column holds is known only at the end, so it is foreseen from the sample, and the load stops if a
 * column was obeyed that turns out to be free text.
 */
#pragma once

#include "base/buf.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/content/sink.h"
#include "tools/loader/rows/columns.h"

struct row_cell {
	size_t column;
	struct slice value;
};

struct row_decision {
	bool unwanted; /* by --where */
	const char *skipped;
	bool shields;
	enum map_action action;
	struct slice partner; /* the other half of an address or a range in two columns */
};

/* Whether the row's entries are simply to be listed. */
static inline bool row_is_ordinary(const struct row_decision *decision, const struct feed_options *options)
{
	return !decision->unwanted && !decision->skipped && !decision->action && !decision->partner.len &&
	       !options->partner_is_local;
}

struct rows;

/*
 * Borrows the first three. `noun` is "column" or "key", and `entries` is the name of the one that holds the entries.
 * `range_end` is NULL, or the one with the last address, the mask or the prefix; the options may name another.
 */
int rows_create(const struct feed_options *options, const char *noun, const char *entries, const char *range_end,
		struct rows **rows_r, struct error *err);
void rows_destroy(struct rows **rows);

/* A table's columns are added in order. */
int rows_add_column(struct rows *rows, struct slice name, struct error *err);
/* A JSON key is added when it is first met. It gets NO_COLUMN if there are too many and it says nothing. */
int rows_find_key(struct rows *rows, struct slice path, size_t *column_r, struct error *err);
/* Fails if an option names a column that has not been added. */
int rows_check_columns(const struct rows *rows, struct error *err);

/* False once it is known to be free text. */
bool rows_column_matters(const struct rows *rows, size_t column);
/* Whether it is named as the opposite kind of list. */
bool rows_column_names_opposite(const struct rows *rows, size_t column);

/* Shows it a cell of the sample, before any row is judged. */
void rows_preview(struct rows *rows, struct row_cell cell);
/* The cells count for so many entries. A column that has no cell is empty. */
void rows_judge(struct rows *rows, const struct row_cell *cells, size_t count, uint64_t entries, uint64_t line,
		struct row_decision *decision_r);
/* For a cell that matters, and comes after its entries were given out. Fails if it would have held them back. */
int rows_judge_late(struct rows *rows, struct row_cell cell, uint64_t entries, struct sink *sink);

/* Does as the decision says with the text of the column of entries. */
int rows_emit(struct rows *rows, const struct row_decision *decision, struct slice text, struct slice shown,
	      struct sink *sink);

/* Fails, with the evidence, if some column does not say of every row that it is to be listed. */
int rows_finish(const struct rows *rows, struct sink *sink);
