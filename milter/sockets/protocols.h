/* What the daemon's servers speak. The context of each is the struct daemon. */
#pragma once

#include "milter/daemon.h"

server_protocol control_serve;
server_protocol socketmap_serve;
server_protocol metrics_serve;

/* False if a command's request is meant for another state directory. */
bool control_is_ours(const struct daemon *daemon, const json_t *request);
/* Runs a control request that may wait for the disk. */
server_task control_operate;

/* Appends {"error": TEXT, "code": ERRNO} as a line. */
void control_append_error(struct buf *output, const struct error *err);
/* The reply to `status`; NULL if memory runs out. Safe from any thread. */
json_t *status_report(struct daemon *daemon);
