/* Cuts a sample into rows under each likely separator, and finds the one that fits and the header. */
#pragma once

#include "tools/feed/content/columns.h"
#include "tools/feed/csv.h"

#define ROWS_MAX 2000
#define COLUMNS_MAX 512

/* What one record looks like under one separator. */
struct row {
	struct slice text;
	uint64_t line;
	size_t width, filled, entries;
	bool is_comment, has_entry_name, has_data;
};

struct survey {
	const char *wanted; /* --column */
	char separator;
	struct csv_record record;
	struct row rows[ROWS_MAX];
	size_t row_count;
	const struct row *header, *body; /* the second is the first row that is not a title or the header */
	struct column columns[COLUMNS_MAX];
	size_t column_count;
	struct error *err;
};

/* How sure the sample must make us that it is a table. */
enum table_proof { TABLE_BY_HEADER, TABLE_BY_CONTENT, TABLE_BY_DECREE };

/* Returns 1 with the rows and header found, 0 if it is not a table, or -1. A separator that is already set stands. */
int survey_sample(struct survey *survey, struct slice sample, enum table_proof proof, char *separator);

/* Splits it into the survey's record. A header may be written as a comment: "# email,reason". */
int survey_split_row(struct survey *survey, const struct row *row);

/* As csv_split(), but a run of spaces is one separator. */
int table_split(struct slice text, char separator, struct csv_record *record, struct error *err);

/* A line that starts with ; is a row where that separates, unless words follow it. */
bool table_is_comment(struct slice line, char separator);
