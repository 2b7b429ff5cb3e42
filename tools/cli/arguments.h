/* Reads the command line. */
#pragma once

#include "tools/cli/cli.h"

/* Returns 1 if there is a command to run, 0 if help or the version was all that was asked for, -1 on error. */
int arguments_parse(struct cli *cli, int argc, char **argv, struct error *err);
void arguments_free(struct cli *cli);
