/* All that is known of an address or a past verdict, as `why --json` prints it. docs/complaints.md lists the keys. */
#pragma once

#include "blocklist/audit/record.h"
#include "blocklist/verdict/verdict.h"

/* An entry of any kind will do for the address. A list that cannot be read is part of the answer, not an error. */
int explain_value(const struct view *view, const struct question *question, const char *value, json_t **answer_r,
		  struct error *err);

/* The same for the address that matched, and under "record" the verdict and the origin that its entry had then. */
int explain_record(const struct view *view, const struct audit_record *record, json_t **answer_r, struct error *err);
