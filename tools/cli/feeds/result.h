/* What `load` and `update` print. */
#pragma once

#include "tools/cli/cli.h"
#include "tools/loader/load.h"

/* Prints the result of any outcome on standard output, as a sentence or as JSON. */
int load_print_result(const struct cli *cli, const struct load_options *options, const struct load_result *result,
		      struct error *err);
