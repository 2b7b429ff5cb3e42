/* What the commands that read the audit trail share. */
#pragma once

#include "blocklist/service/why/why.h"
#include "tools/cli/table.h"

/* After this, a snapshot shows every verdict so far. */
int trail_drain(struct cli *cli, struct error *err);

/* Adds an audit record to a table that has those columns. */
extern const struct text_column trail_columns[];
row_taker trail_add_row;
/* Puts an explanation into words. */
int why_print(const struct explanation *explanation, uint64_t now, struct error *err);
