/*
 * Finds, in a sample, how a table is laid out: its separator, its header and the column that holds the entries.
 * docs/feeds.md states the rules.
 */
#pragma once

#include "tools/input/csv.h"
#include "tools/loader/formats/format.h"
#include "tools/loader/rows/rows.h"

#define COLUMNS_MAX 512

/* How sure the sample must make us that it is a table. */
enum table_proof { TABLE_BY_HEADER, TABLE_BY_CONTENT, TABLE_BY_DECREE };

struct table_layout {
	char separator;
	uint64_t first_row; /* the line below the header or the titles */
	size_t width; /* of the header; 0 if there is none */
	size_t column;
	char column_name[COLUMN_NAME_MAX + 1];
	struct rows *rows; /* the caller's to destroy, also on failure */
	size_t column_count; /* of those in `rows` */
	bool has_headings; /* a word in the first column, alone in its row, can be a heading */
};

/* Returns 1, 0 if it is not a table, or -1. A separator that is already set stands. */
int table_find_layout(struct parse *parse, struct slice sample, enum table_proof proof, struct table_layout *layout);
/* As csv_split(), but a run of spaces is one separator. */
int table_split(struct slice text, char separator, struct csv_record *record, struct error *err);
/* A line that starts with ; is a row where that separates, unless words follow it. */
bool table_is_comment(struct slice line, char separator);
