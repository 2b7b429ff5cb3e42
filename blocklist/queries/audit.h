/* What the queries of the audit trail share. */
#pragma once

#include "blocklist/audit/query.h"
#include "blocklist/queries/query.h"

/* Reads `list`, `since` and `until` from the request. `usual_since` may be NULL. */
int query_audit_range(const struct query *query, const char *usual_since, struct audit_query *range, struct error *err);
