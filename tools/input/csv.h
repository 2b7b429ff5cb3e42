/*
 * One record of a CSV or TSV file: RFC 4180, and what spreadsheets and people make of it. A quote opens a field only
 * as its first character after any padding, and what follows the closing quote is kept.
 *
 * libcsv would not do: it tests padding a byte at a time, so a no-break space before a quote would hide the quote, and
 * it cannot find the end of a record without copying each field, which the thread that cuts chunks must not wait for.
 */
#pragma once

#include "base/buf.h"

/* No more lines than this are taken for titles, so that a file of something else is reported line by line. */
#define TITLE_LINES_MAX 10

/* { 0 } is an empty one. It is reused from record to record. */
struct csv_record {
	struct slice *fields; /* unquoted and trimmed; valid while the text is, and until the next split */
	size_t count;
	size_t capacity;
	struct buf unquoted;
	bool ends_open; /* as csv_line_ends_open() */
};

/* Whether a quoted field is open after this line, so that the record goes on. `open` is the line before's answer. */
bool csv_line_ends_open(struct slice line, char separator, bool open);
/* For a line that starts inside quotes: whether text follows the closing one, as when that opens another field. */
bool csv_line_closes_badly(struct slice line, char separator);

int csv_split(struct slice text, char separator, struct csv_record *record, struct error *err);
void csv_record_free(struct csv_record *record);

/* The comma, semicolon, tab or bar that occurs most often outside quotes; '\0' if there is none. */
char csv_guess_separator(struct slice line);
/* The one that a first line such as Excel's "sep=;" names; '\0' if the text starts with no such line. */
char csv_declared_separator(struct slice text);

/* Finds a column by its name in the header, whatever the case, or else by its number from 1. */
bool csv_find_column(const struct csv_record *header, const char *name, size_t *column_r);
