/* Asking Postfix for its settings. */
#pragma once

#include "base/buf.h"

/* `config_dir` and `name` may be NULL. Returns 1 with the answer, 0 if there is no postconf, -1 if it failed. */
int postconf_ask(const char *config_dir, const char *flags, const char *name, struct buf *answer);
