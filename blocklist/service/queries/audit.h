/* What the queries of the audit trail share. */
#pragma once

#include "blocklist/service/core/request.h"
#include "blocklist/state/audit/query.h"

#define AUDIT_RANGE_PARAMETERS \
	{ "list" }, { "fleet", TYPE_FLAG }, { "since", TYPE_MOMENT }, \
	{ \
		"until", TYPE_MOMENT \
	}

extern const struct request_type audit_packed_request, report_page_request;

/* Without `since`, it goes back by `usual_span`, unless that is 0. */
struct audit_query audit_range_of(const struct request *request, uint64_t usual_span);
