/* The daemon's metrics, in Prometheus's text format. */
#pragma once

#include "blocklist/service/service.h"

/* It reads the lists. For one thread at a time. */
void metrics_append_page(struct buf *page, struct service *service);
