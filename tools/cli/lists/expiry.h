/* --expires, for the commands that have it. */
#pragma once

#include "tools/cli/cli.h"

/* Adds it to the request, if it was given. A date is read here, in the caller's time zone. */
int expiry_add(const struct cli *cli, json_t *request, struct error *err);
