/* Finds, in a sample, how a table is laid out: its separator, its header and the column that holds the entries. */
#pragma once

#include "tools/feed/formats/format.h"
#include "tools/feed/formats/table_survey.h"

#define NO_COLUMN SIZE_MAX

struct table_layout {
	char separator;
	uint64_t first_row; /* the line below the header or the titles */
	size_t width; /* of the header; 0 if there is none */
	size_t column, action_column;
	char column_name[COLUMN_NAME_MAX + 1];
};

/* Returns 1, 0 if it is not a table, or -1. A separator that is already set stands. */
int table_find_layout(struct parse *parse, struct slice sample, enum table_proof proof, struct table_layout *layout);
