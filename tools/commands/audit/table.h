/* Rows of text on standard output, in columns that line up. It holds back only a screenful or two at a time. */
#pragma once

#include "base/json.h"

#define TABLE_COLUMNS_MAX 8

/* Start with { .indent = ..., .flush_right = ... }. */
struct table {
	int indent;
	unsigned flush_right; /* a bit for each column of numbers */
	struct buf cells; /* each ends in a tab, and each row in a newline */
	size_t column, rows;
	size_t widths[TABLE_COLUMNS_MAX];
};

/* The text is escaped for a terminal. */
void table_add(struct table *table, struct slice text);
void table_addf(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* A whole row, from words with tabs between. */
void table_add_heading(struct table *table, const char *titles);
void table_end_row(struct table *table);
/* Prints the rest and frees it. Fails if any of it could not be printed. */
int table_finish(struct table *table, struct error *err);
