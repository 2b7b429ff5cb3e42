/* The entries that `journalctl -o json` prints, one on a line. */
#pragma once

#include "base/buf.h"

/* Appends the entry as a line of syslog. False if the text is no such entry. */
bool journal_append_line(struct buf *out, struct slice text);
