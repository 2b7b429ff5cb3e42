/*
 * A command sends a request again if the daemon goes away before it replies. So the command names each request
 * COMMAND-NUMBER, and the batch that makes a change also keeps the reply to that command's latest request.
 */
#pragma once

#include "blocklist/service/core/request.h"

/* Keeps the reply as it is now, if the request has such a name. */
int receipt_put(struct batch *batch, const struct request *request, struct error *err);
/* Returns 1 with the reply if the request has been carried out, 0 if not, -1 on error. */
int receipt_find(struct request *request, struct error *err);
