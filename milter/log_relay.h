/*
 * Stands between `stderr` and its descriptor, so that no thread waits for whoever reads the log. Lines that find the
 * relay full are dropped whole, and their number is logged once there is room.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct log_relay;

/* Replaces `stderr`. Call it while there is one thread. */
int log_relay_start(struct log_relay **relay_r, struct error *err);
/* Waits a moment for the last lines to leave. The relay itself lasts until the process ends. */
void log_relay_finish(struct log_relay *relay);
uint64_t log_relay_dropped(struct log_relay *relay);
