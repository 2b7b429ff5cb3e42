/* Where the daemon's verdicts on mail go: its counters, its audit trail and its counts of hits. */
#pragma once

#include "blocklist/verdict/message.h"
#include "milter/daemon.h"

struct message_outlet daemon_outlet(const struct daemon *daemon);
