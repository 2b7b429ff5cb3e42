/* The places that still have an address after `erase`. */
#pragma once

#include "tools/cli/cli.h"

/* Appends a sentence for each, which says what would take the address out. */
int remains_find(struct cli *cli, const char *address, const struct buf *configuration, json_t *sentences,
		 struct error *err);
