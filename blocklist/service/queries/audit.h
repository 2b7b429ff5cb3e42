/* What the queries of the audit trail share. */
#pragma once

#include "blocklist/service/core/request.h"
#include "blocklist/state/audit/query.h"

#define AUDIT_RANGE_PARAMETERS \
	{ "list" }, { "since", TYPE_MOMENT }, \
	{ \
		"until", TYPE_MOMENT \
	}

/* Without `since`, it goes back by `usual_span`, unless that is 0. */
struct audit_query audit_range_of(const struct request *request, uint64_t usual_span);
