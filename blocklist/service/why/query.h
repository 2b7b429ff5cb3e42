/* What a person has asked about: references in a text, a queue ID, an address, a domain or a client. */
#pragma once

#include "blocklist/state/audit/references.h"

enum query_kind { QUERY_REFERENCE, QUERY_QUEUE_ID, QUERY_ADDRESS, QUERY_DOMAIN, QUERY_CLIENT, QUERY_NAME };

struct query {
	enum query_kind kind;
	struct slice text; /* trimmed */
	struct references references;
};

/* `role` is what the value is said to be, or 0. Fails with EINVAL if the text is none of those things. */
int query_read(struct slice text, unsigned role, uint64_t now, struct query *query_r, struct error *err);
const char *query_kind_name(enum query_kind kind);
