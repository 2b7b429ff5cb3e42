/* Rows of text on standard output, in columns that line up. It holds back only a screenful or two at a time. */
#pragma once

#include "base/units.h"
#include "tools/cli/cli.h"

#define TABLE_COLUMNS_MAX 10

struct text_column {
	const char *title, *key;
	struct formatted (*format)(uint64_t number); /* NULL for text */
};

/* Start with zeros, and set any of the first four fields. */
struct text_table {
	const struct text_column *columns; /* for table_add_object(); they end with { 0 } */
	bool json; /* that prints each object as it is, instead */
	int indent;
	unsigned flush_right; /* a bit for each column of numbers */
	struct buf cells; /* each ends in a tab, and each row in a newline */
	size_t column, rows;
	bool headed;
	size_t widths[TABLE_COLUMNS_MAX];
};

/* The text is escaped for a terminal. */
void table_add(struct text_table *table, struct slice text);
/* If the format has a tab, tabs part the result into cells. */
void table_addf(struct text_table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* A whole row, from words with tabs between. */
void table_add_heading(struct text_table *table, const char *titles);
void table_end_row(struct text_table *table);
/* A row of the columns' values, with "-" for any that is missing. The first brings the heading. */
row_taker table_add_object;
/* Prints the rest and frees it. Passes `result` on, unless some of it could not be printed. */
int table_finish(struct text_table *table, int result, struct error *err);
