/* What the commands that read the audit trail share. */
#pragma once

#include "tools/cli/table.h"

/* cli_query(), on a snapshot that shows every verdict so far. */
int trail_query(struct cli *cli, query_function *run, query_row_taker *take, void *context, struct error *err);

/* Adds an audit record to a table that has those columns. */
extern const struct text_column trail_columns[];
query_row_taker trail_add_row;
/* Puts an answer of query_why() into words. */
int why_print(const json_t *answer, uint64_t now, struct error *err);
