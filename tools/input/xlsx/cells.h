/* A workbook's shared strings, and a sheet's cells as lines with tabs between. ECMA-376 part 1, 18.3 and 18.4. */
#pragma once

#include "base/buf.h"
#include "tools/input/xlsx/part.h"

/* The text of a cell that has a formula and no saved value. */
#define UNSAVED_FORMULA "=FORMULA()"
/* Excel's own limit. */
#define SHEET_COLUMNS_MAX 16384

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

	uint64_t row, column, ended_rows;
	char type;
	bool has_formula, has_value;
	/* The place of each far column that has had a cell, so that the empty ones between cost nothing. */
	uint16_t places[SHEET_COLUMNS_MAX], far_columns;
	/* The cells of this row by their places, of which `width` are in use. */
	struct placed_cell {
		uint32_t start, len;
	} cells[SHEET_COLUMNS_MAX];
	size_t width;
	struct buf texts;
	struct cell_text current;
};

extern const struct part_listener strings_listener, sheet_listener;

void strings_free(struct strings *strings);
void sheet_free(struct sheet *sheet);
