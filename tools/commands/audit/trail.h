/* What the commands that read the audit trail share. */
#pragma once

#include "blocklist/audit/query.h"
#include "tools/cli/site.h"
#include "tools/commands/audit/grid.h"

/* Runs `read` on a snapshot that shows every verdict so far, and returns what it returns. */
int trail_read(struct cli *cli, int (*read)(struct cli *cli, const struct view *view, struct error *err),
	       struct error *err);

/* Reads --since, --until and --list. `usual_since` may be NULL. */
int trail_parse_options(const struct cli *cli, const char *usual_since, struct audit_query *query, struct error *err);

/* What to return when the query found nothing: an error if its list is unknown. */
int trail_nothing_found(const struct view *view, const struct audit_query *query, struct error *err);

/* A record, in the form of audit_record_json(), as a row under that heading. */
#define TRAIL_HEADING "TIME\tREFERENCE\tACTION\tLIST\tCLIENT\tSENDER\tRECIPIENT\tENTRY"
void trail_add_row(struct grid *grid, const json_t *record);
