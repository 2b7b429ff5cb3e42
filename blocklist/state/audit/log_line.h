/* The log's line for a verdict. */
#pragma once

#include "blocklist/state/audit/record.h"

void audit_log_verdict(const struct audit_record *record);
/* As text_field(), but a value that is longer than any proper address is cut. */
void audit_log_field(struct buf *fields, const char *key, struct slice value);
