/*
 * The MTA's connections, served by libmilter's threads. libmilter can be started only once in a process, and hands its
 * callbacks no context, so this module keeps the daemon's only static state.
 */
#pragma once

#include "blocklist/service/service.h"

int sessions_start(struct service *service, int listener, struct error *err);
/* False once libmilter has given up. */
bool sessions_are_served(void);
/* How many connections have been negotiated and not yet closed. */
unsigned sessions_open(void);
/* Waits for the callbacks that are running. Later ones defer the mail, and leave the daemon alone. */
void sessions_stop(void);
