/* The entries that a command was given as arguments, or as lines of standard input. */
#pragma once

#include "tools/cli/cli.h"

struct giving {
	const struct cli *cli;
	/* Is given each entry as a request has it, and takes it over. NULL counts as lack of memory. */
	int (*take)(void *context, json_t *entry, struct error *err);
	void *context;
};

/* How often --for is given. If more than once, each entry is passed on with each scope. */
size_t given_scope_count(const struct cli *cli);
/* The arguments after the list's name, with the lines of standard input in place of `-`. */
int given_read(const struct giving *giving, struct error *err);
