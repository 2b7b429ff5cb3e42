/* Finds references in a text, however a mail program has wrapped, quoted or encoded them. */
#pragma once

#include "blocklist/state/audit/record.h"

#define REFERENCES_MAX 50

/* Each once, in their order. */
struct references {
	struct audit_id items[REFERENCES_MAX];
	size_t count;
};

/* Any bytes will do. It takes linear time, and stops at REFERENCES_MAX. */
int references_find(struct slice text, uint64_t now, struct references *references_r, struct error *err);
