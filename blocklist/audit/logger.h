/* Logs verdicts from a thread of its own, so that a log which nobody reads costs only lines. Safe from many threads. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

struct audit_logger;

int audit_logger_start(struct audit_logger **logger_r, struct error *err);
/* Logs what is waiting, as far as the log takes it. */
void audit_logger_stop(struct audit_logger **logger);

/* Takes what audit_record_encode() made. */
void audit_logger_verdict(struct audit_logger *logger, struct slice record);
/* A warning about the trail itself. */
void audit_logger_warn(struct audit_logger *logger, const char *format, ...) PRINTF_LIKE(2, 3);
