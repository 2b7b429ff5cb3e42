#include "tools/cli/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <uniwidth.h>

#include "base/text.h"
#include "base/words.h"

#define ROWS_HELD 200
/* A longer cell pushes its own row out of line, rather than widening every row. */
#define WIDTH_MAX 60
#define GAP 2

static size_t width_of(struct slice text)
{
	return (size_t)u8_width((const uint8_t *)text.data, text.len, "UTF-8");
}

void table_add(struct text_table *table, struct slice text)
{
	size_t start = table->cells.len;

	text_escape(&table->cells, text);

	size_t width = width_of(slice_skip(buf_slice(&table->cells), start));

	if (table->column < TABLE_COLUMNS_MAX && width > table->widths[table->column] && width <= WIDTH_MAX)
		table->widths[table->column] = width;
	table->column++;
	buf_append_char(&table->cells, '\t');
}

void table_addf(struct text_table *table, const char *format, ...)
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
	for (struct slice rest = slice_make(text, (size_t)len), cell;
	     slice_next_word(&rest, strchr(format, '\t') ? "\t" : "", &cell);)
		table_add(table, cell);
	free(text);
}

void table_add_heading(struct text_table *table, const char *titles)
{
	table_addf(table, "%s\t", titles);
	table_end_row(table);
}

static void print_row(const struct text_table *table, struct slice row)
{
	size_t owed = (size_t)table->indent;

	for (size_t column = 0; row.len; column++) {
		struct slice cell = before_first(row, '\t');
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
		row = slice_skip(row, smaller(cell.len + 1, row.len));
	}
	putchar('\n');
}

static void print_rows(struct text_table *table)
{
	struct slice row;

	for (struct slice rest = buf_slice(&table->cells); slice_next_word(&rest, "\n", &row);)
		print_row(table, row);
	table->cells.len = table->rows = 0;
}

void table_end_row(struct text_table *table)
{
	buf_append_char(&table->cells, '\n');
	table->column = 0;
	if (++table->rows == ROWS_HELD)
		print_rows(table);
}

int table_add_object(void *context, json_t *row, struct error *err)
{
	struct text_table *table = context;

	if (table->json)
		return cli_print_json(json_incref(row), err);
	for (const struct text_column *column = table->columns; !table->headed && column->title; column++) {
		table->flush_right |= (unsigned)(column->format != NULL) << table->column;
		table_add(table, slice_of(column->title));
	}
	if (!table->headed)
		table_end_row(table);
	table->headed = true;
	for (const struct text_column *column = table->columns; column->title; column++) {
		struct slice text = json_get_text(row, column->key);

		if (column->format && json_is_integer(json_object_get(row, column->key)))
			table_add(table, slice_of(column->format(json_get_count(row, column->key)).text));
		else
			table_add(table, text.len ? text : slice_of("-"));
	}
	table_end_row(table);
	return 0;
}

int table_finish(struct text_table *table, int result, struct error *err)
{
	print_rows(table);
	if (result >= 0 && (table->cells.failed || ferror(stdout)))
		result = table->cells.failed ? error_no_memory(err) : error_set(err, "cannot write to standard output");
	buf_free(&table->cells);
	return result;
}
