/* The entries that a command was given as a CSV file, each with its mailbox or domain. */
#pragma once

#include "tools/cli/cli.h"
#include "tools/input/records.h"

/* Whom the rows must mean, as in a load. A table with other rows is refused. */
enum row_meaning { ROWS_MEAN_ANYTHING, ROWS_MEAN_BLOCK, ROWS_MEAN_ALLOW };

/* Is given a part of the table, as the `rows` of a request, and how many those are. */
typedef int part_sender(void *context, struct slice rows, uint64_t count, struct error *err);

/* Reads the table from its start, by --for-column, --column, --where and --all-rows. */
int given_read_table(const struct cli *cli, struct records *records, enum row_meaning meaning, part_sender *send,
		     void *context, struct error *err);
