/* The entries that a command was given as a CSV file, each with its mailbox or domain. */
#pragma once

#include "tools/cli/lists/given.h"
#include "tools/input/records.h"

/* Whom the rows must mean, as in a load. A table with other rows is refused. */
enum row_meaning { ROWS_MEAN_ANYTHING, ROWS_MEAN_BLOCK, ROWS_MEAN_ALLOW };

/* Reads the table from its start, by --for-column, --column, --where and --all-rows. */
int given_read_table(const struct giving *giving, struct records *records, enum row_meaning meaning, struct error *err);
