/* The log's line for a verdict. */
#pragma once

#include "blocklist/state/audit/record.h"

void audit_log_verdict(const struct audit_record *record);
