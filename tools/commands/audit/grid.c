#include "tools/commands/audit/grid.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <uniwidth.h>

#include "base/text.h"

#define ROWS_HELD 200
/* A longer cell pushes its own row out of line, rather than widening every row. */
#define WIDTH_MAX 60
#define GAP 2

static size_t width_of(struct slice text)
{
	return (size_t)u8_width((const uint8_t *)text.data, text.len, "UTF-8");
}

void grid_add(struct grid *grid, struct slice text)
{
	size_t start = grid->cells.len;

	text_escape(&grid->cells, text);

	size_t width = width_of(slice_skip(buf_slice(&grid->cells), start));

	if (grid->column < GRID_COLUMNS_MAX && width > grid->widths[grid->column] && width <= WIDTH_MAX)
		grid->widths[grid->column] = width;
	grid->column++;
	buf_append_char(&grid->cells, '\t');
}

void grid_addf(struct grid *grid, const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);

	int len = vasprintf(&text, format, args);

	va_end(args);
	if (len < 0) {
		grid->cells.failed = true;
		return;
	}
	grid_add(grid, slice_make(text, (size_t)len));
	free(text);
}

void grid_add_heading(struct grid *grid, const char *titles)
{
	struct slice title;

	for (struct slice rest = slice_of(titles); slice_next_word(&rest, "\t", &title);)
		grid_add(grid, title);
	grid_end_row(grid);
}

static void print_row(const struct grid *grid, struct slice row)
{
	size_t owed = (size_t)grid->indent;

	for (size_t column = 0; row.len; column++) {
		const char *end = memchr(row.data, '\t', row.len);
		struct slice cell = slice_make(row.data, end ? (size_t)(end - row.data) : row.len);
		size_t wanted = column < GRID_COLUMNS_MAX ? grid->widths[column] : 0;
		size_t padding = wanted > width_of(cell) ? wanted - width_of(cell) : 0;
		size_t before = grid->flush_right >> column & 1 ? padding : 0;

		/* Spaces are owed until something follows them, so that no line ends in any. */
		owed += before;
		if (cell.len) {
			printf("%*s%.*s", (int)owed, "", SLICE_ARGS(cell));
			owed = 0;
		}
		owed += padding - before + GAP;
		row = slice_skip(row, cell.len + (end != NULL));
	}
	putchar('\n');
}

static void print_rows(struct grid *grid)
{
	struct slice row;

	for (struct slice rest = buf_slice(&grid->cells); slice_next_word(&rest, "\n", &row);)
		print_row(grid, row);
	grid->cells.len = grid->rows = 0;
}

void grid_end_row(struct grid *grid)
{
	buf_append_char(&grid->cells, '\n');
	grid->column = 0;
	if (++grid->rows == ROWS_HELD)
		print_rows(grid);
}

int grid_finish(struct grid *grid, struct error *err)
{
	print_rows(grid);

	int result = buf_check(&grid->cells, err);

	buf_free(&grid->cells);
	return result == 0 && ferror(stdout) ? error_set(err, "cannot write to standard output") : result;
}
