/* The log's line for a verdict. */
#pragma once

#include "blocklist/audit/record.h"

void audit_log_verdict(const struct audit_record *record);
