/* What one column's name and cells say of the rows, and whether that leaves a doubt about whom to list. */
#pragma once

#include "tools/loader/content/sink.h"
#include "tools/loader/content/vocabulary.h"
#include "tools/loader/rows/columns.h"

#define COUNTED_VALUES 16
#define COUNTED_VALUE_MAX 47

/* A column's first few values are kept: as a cache of their meanings, and as the evidence for a stop. */
struct counted_value {
	char text[COUNTED_VALUE_MAX];
	uint8_t len;
	unsigned meaning; /* of enum cell_meaning */
	bool meets; /* its conditions */
	uint64_t rows, first_line;
};

struct row_column {
	char name[COLUMN_NAME_MAX + 1];
	size_t name_len;
	uint64_t conditions; /* of --where */
	unsigned meaning; /* of enum column_meaning */
	bool is_nameless, is_partner, holds_entries, names_opposite;

	unsigned seen; /* the meanings of all its cells */
	/* Of the rows that are listed: how many have a cell here, what some of those mean, and what some do not. */
	uint64_t filled;
	unsigned some, lacking;
	uint64_t obeyed_line; /* where it first held an entry back, or 0 */
	struct counted_value values[COUNTED_VALUES], others; /* the second counts all that found no room */
	size_t value_count;
};

/* False once it is known to be free text. */
static inline bool row_column_matters(const struct row_column *column)
{
	return column->conditions || column->is_partner ||
	       (column->meaning & (COLUMN_EXACT | COLUMN_STATES | COLUMN_TYPES | COLUMN_SCORE)) ||
	       (!column->holds_entries && (~column->seen & (CELL_NOT_YES_NO | CELL_NOT_WORD)));
}

/* Whether it holds states, actions or types, by its name or by its cells so far. */
bool row_column_holds_words(const struct row_column *column);
/* The meaning in `others` lasts only until the next call. Only a cell that `counts` shows what the column holds. */
struct counted_value *row_column_look_at(struct row_column *column, const struct feed_options *options,
					 struct slice cell, bool counts);

/* Of so many rows, `listed` were not held back. Returns the first column that leaves a doubt, or NULL. */
const struct row_column *row_columns_find_doubt(const struct row_column *columns, size_t count,
						const struct feed_options *options, uint64_t listed);
/* Fails with the evidence from so many rows, and the --where that settles it. */
int row_column_refuse(const struct row_column *column, const char *noun, uint64_t rows, bool allows, struct sink *sink);
