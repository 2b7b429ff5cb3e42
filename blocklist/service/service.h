/* The threads that work on the db in a daemon. */
#pragma once

#include "blocklist/service/core/service.h"
#include "blocklist/verdict/message.h"

/* Set `db` first. On failure too, it must be stopped. */
int service_start(struct service *service, struct error *err);
/* Prompt after store_interrupt(). */
void service_stop(struct service *service);

/* Where verdicts on mail go: to the counters, the audit trail, the counts of hits and the triggers. */
struct verdict_sink service_sink(struct service *service);
