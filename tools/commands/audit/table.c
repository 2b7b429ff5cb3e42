#include "tools/commands/audit/table.h"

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

void table_add(struct table *table, struct slice text)
{
	size_t start = table->cells.len;

	text_escape(&table->cells, text);

	size_t width = width_of(slice_skip(buf_slice(&table->cells), start));

	if (table->column < TABLE_COLUMNS_MAX && width > table->widths[table->column] && width <= WIDTH_MAX)
		table->widths[table->column] = width;
	table->column++;
	buf_append_char(&table->cells, '\t');
}

void table_addf(struct table *table, const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);

	int len = vasprintf(&text, format, args);

	va_end(args);
	if (len < 0) {
		table->cells.failed = true;
		return;
	}
	table_add(table, slice_make(text, (size_t)len));
	free(text);
}

void table_add_heading(struct table *table, const char *titles)
{
	struct slice title;

	for (struct slice rest = slice_of(titles); slice_next_word(&rest, "\t", &title);)
		table_add(table, title);
	table_end_row(table);
}

static void print_row(const struct table *table, struct slice row)
{
	size_t owed = (size_t)table->indent;

	for (size_t column = 0; row.len; column++) {
		const char *end = memchr(row.data, '\t', row.len);
		struct slice cell = slice_make(row.data, end ? (size_t)(end - row.data) : row.len);
		size_t wanted = column < TABLE_COLUMNS_MAX ? table->widths[column] : 0;
		size_t padding = wanted > width_of(cell) ? wanted - width_of(cell) : 0;
		size_t before = table->flush_right >> column & 1 ? padding : 0;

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

static void print_rows(struct table *table)
{
	struct slice row;

	for (struct slice rest = buf_slice(&table->cells); slice_next_word(&rest, "\n", &row);)
		print_row(table, row);
	table->cells.len = table->rows = 0;
}

void table_end_row(struct table *table)
{
	buf_append_char(&table->cells, '\n');
	table->column = 0;
	if (++table->rows == ROWS_HELD)
		print_rows(table);
}

int table_finish(struct table *table, struct error *err)
{
	print_rows(table);

	int result = buf_check(&table->cells, err);

	buf_free(&table->cells);
	return result == 0 && ferror(stdout) ? error_set(err, "cannot write to standard output") : result;
}
