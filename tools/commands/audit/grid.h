/* Rows of text on standard output, in columns that line up. It holds back only a screenful or two at a time. */
#pragma once

#include "base/json.h"

#define GRID_COLUMNS_MAX 8

/* Start with { .indent = ..., .flush_right = ... }. */
struct grid {
	int indent;
	unsigned flush_right; /* a bit for each column of numbers */
	struct buf cells; /* each ends in a tab, and each row in a newline */
	size_t column, rows;
	size_t widths[GRID_COLUMNS_MAX];
};

/* The text is escaped for a terminal. */
void grid_add(struct grid *grid, struct slice text);
void grid_addf(struct grid *grid, const char *format, ...) PRINTF_LIKE(2, 3);
/* A whole row, from words with tabs between. */
void grid_add_heading(struct grid *grid, const char *titles);
void grid_end_row(struct grid *grid);
/* Prints the rest and frees it. Fails if any of it could not be printed. */
int grid_finish(struct grid *grid, struct error *err);
