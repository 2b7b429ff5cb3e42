/* Sums up a stretch of the audit trail, in bounded memory. */
#pragma once

#include "blocklist/state/audit/query.h"

/*
 * Gives what `report --json` prints, with `top` rows in each ranking. Every count is exact. A ranking can miss only a
 * name that has under 1/8192 of the verdicts, and `hours` goes back at most a year from the newest.
 */
int audit_summarize(struct store *store, const struct audit_query *query, size_t top, json_t **summary_r,
		    struct error *err);
