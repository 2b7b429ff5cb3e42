/* The configuration as a backup keeps it: one file, with no comment and no password. */
#pragma once

#include "base/buf.h"

#define SAVED_CONFIG_NAME "bloomgate.conf"

/* Appends the settings of the file and of the parts in its .d folder. */
int saved_config_make(const char *path, struct buf *out, struct error *err);
