/* A workbook's shared strings, and a sheet's cells as lines with tabs between. ECMA-376 part 1, 18.3 and 18.4. */
#pragma once

#include "base/buf.h"
#include "tools/input/xlsx/part.h"

/* The text of a cell or a shared string, as it is gathered. */
struct cell_text {
	struct buf text;
	bool in_value, in_phonetics;
};

/* { 0 } is empty. */
struct strings {
	struct buf bytes, ends; /* the second is an array of uint32_t */
	struct cell_text current;
};

/* Start with zeros and set the first two fields. */
struct sheet {
	const struct strings *strings;
	bool (*is_entry)(struct slice cell); /* NULL takes a word with an @ */
	struct buf lines; /* the caller takes from it. A row's line has the row's number. */
	bool has_text, has_entries; /* so far */

	uint64_t row, column, ended_rows, tabs;
	char type;
	bool row_has_text;
	struct cell_text current;
};

extern const struct part_listener strings_listener, sheet_listener;

void strings_free(struct strings *strings);
void sheet_free(struct sheet *sheet);
