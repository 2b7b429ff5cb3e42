/* The entries that a command was given: as arguments, as lines of standard input, or as a CSV file with scopes. */
#pragma once

#include "tools/cli/cli.h"

/* Is given each entry as a request has it, and takes it over. NULL counts as lack of memory. */
typedef int given_taker(void *context, json_t *entry, struct error *err);

struct records;

/* The arguments after the list's name, with the lines of standard input in place of `-`. */
int given_read(const struct cli *cli, given_taker *take, void *context, struct error *err);
/* The rows of a table, from its start, by --column and --for-column. */
int given_read_table(const struct cli *cli, struct records *records, given_taker *take, void *context,
		     struct error *err);
