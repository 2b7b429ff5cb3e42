/* `report` in bounded time. */
#pragma once

#include "blocklist/queries/query.h"

/*
 * list, since, until, top, cursor. One row, which sums up the newest records of the period. If older ones remain, its
 * `next` is the cursor that sums up those, and else null.
 */
query_function query_report_page;
