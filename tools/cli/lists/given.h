/* The entries that a command was given as arguments, or as lines of standard input. */
#pragma once

#include "tools/cli/cli.h"

struct giving {
	const struct cli *cli;
	/* Is given each entry as a request has it, and takes it over. NULL counts as lack of memory. */
	int (*take)(void *context, json_t *entry, struct error *err);
	void *context;
};

/* Passes one entry on. Only one from a table has a scope, and a line that is not 0. */
int given_pass(const struct giving *giving, struct slice entry, struct slice scope, uint64_t line, struct error *err);
/* The arguments after the list's name, with the lines of standard input in place of `-`. */
int given_read(const struct giving *giving, struct error *err);
