/* Which sheets a spreadsheet has, and where their parts are. */
#pragma once

#include "tools/input/xlsx/part.h"

#define SHEETS_MAX 256
#define PART_NAME_SIZE 256

struct workbook {
	char main_part[PART_NAME_SIZE], strings_part[PART_NAME_SIZE]; /* the second may be empty */
	struct workbook_sheet {
		char name[128], id[64];
		char part[PART_NAME_SIZE]; /* empty for a chart or the like */
		bool hidden;
	} sheets[SHEETS_MAX];
	size_t sheet_count;
};

/* Fills in a workbook that is all zeros. */
int workbook_read(struct package *package, struct workbook *workbook, struct error *err);
