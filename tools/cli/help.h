/* What --help prints. */
#pragma once

#include <stdio.h>

#include "tools/cli/cli.h"

/* Lists the commands of a group such as "store", or all if that is empty. */
void help_overview(FILE *out, const char *group);
void help_command(FILE *out, const struct command *command);

/* Fills lines of 80 columns, going on from `column`, and starting each further one with `margin`. */
void help_wrap(FILE *out, struct slice text, int column, const char *margin);
