/* The files of milter/web/page/, built into the daemon. */
#pragma once

#include "milter/web/http.h"

/* False if there is no file of that name. */
bool asset_reply(const char *name, struct http_reply *reply);
