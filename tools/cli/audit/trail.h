/* What the commands that read the audit trail share. */
#pragma once

#include "blocklist/service/why/why.h"
#include "tools/cli/table.h"

/* After this, a snapshot shows every verdict so far. */
int trail_drain(struct cli *cli, struct error *err);

/* cli_parameters(), with the argument as `query`, or for - the start of standard input. */
int trail_parameters(const struct cli *cli, json_t **parameters_r, struct error *err);

/* Adds an audit record to a table that has those columns. */
extern const struct text_column fleet_trail_columns[], *const trail_columns;
row_taker trail_add_row;
/* Puts an explanation into words. */
int why_print(const struct explanation *explanation, uint64_t now, struct error *err);
