/* The entries that a command was given as arguments, or as lines of standard input. */
#pragma once

#include "tools/cli/cli.h"

struct giving {
	const struct cli *cli;
	/* Is given each entry as a request has it, and takes it over. NULL counts as lack of memory. */
	int (*take)(void *context, json_t *entry, struct error *err);
	void *context;
};

/* Passes one entry on. Without a scope it has the request's. Only one from a table has a line that is not 0. */
int given_pass(const struct giving *giving, struct slice entry, const struct slice *scope, uint64_t line,
	       struct error *err);
/* How often --for is given. If more than once, each entry is passed on with each scope. */
size_t given_scope_count(const struct cli *cli);
/* The arguments after the list's name, with the lines of standard input in place of `-`. */
int given_read(const struct giving *giving, struct error *err);
